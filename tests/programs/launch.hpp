#pragma once

#include "support/files.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

namespace partita::test {

using testing::HasSubstr;

struct Finished {
  int status;
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// The fixture of tests that start the built programs, under the hostile MPI layer, in a scratch folder.
class Programs : public testing::Test {
protected:
  /// With no ranks, the program starts without a launcher.
  Finished launch(int ranks, const std::string& program, const std::vector<std::string>& arguments = {}) const;
  std::string write(const std::string& name, std::string_view contents) const;
  std::string read(const std::string& name) const { return contents_of(folder.path() / name); }

  TemporaryFolder folder;
};

class RealData : public WithData<Programs> {};

/// Matches a run that ended with status 2, printed nothing, and gave `message` once.
testing::Matcher<Finished> is_refused_with(const std::string& message);

void PrintTo(const Finished& run, std::ostream* stream);  // NOLINT(readability-identifier-naming)

}  // namespace partita::test
