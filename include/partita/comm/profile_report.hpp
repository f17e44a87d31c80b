#pragma once

#include <partita/comm/communicator.hpp>
#include <partita/core/profile.hpp>

#include <string>

namespace partita {

/// A table of the recorded phases: calls, least and most time over the ranks, and the messages and
/// bytes of all ranks together. Rank 0 gets the text, and the others nothing. Collective.
std::string profile_report(const Communicator& comm);

}  // namespace partita
