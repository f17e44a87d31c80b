#include "launch.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <fstream>

namespace partita::test {

Finished Programs::launch(int ranks, const std::string& program, const std::vector<std::string>& arguments) const {
  std::vector<std::string> words{"timeout", "120"};
  if (ranks > 0) {
    words.insert(words.end(), {MPIEXEC, "-n", std::to_string(ranks)});
  }
  words.insert(words.end(), {"env", "LD_PRELOAD=" HOSTILE_MPI, (std::filesystem::path(PROGRAMS) / program).string()});
  words.append_range(arguments);
  std::vector<char*> pointers;
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.path().c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, ".out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, ".err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, pointers.front(), &actions, nullptr, pointers.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  posix_spawn_file_actions_destroy(&actions);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1, .out = read(".out"), .err = read(".err")};
}

std::string Programs::write(const std::string& name, std::string_view contents) const {
  std::ofstream(folder.path() / name) << contents;
  return name;
}

testing::Matcher<Finished> is_refused_with(const std::string& message) {
  const auto has_it_once = [message](const std::string& text) { return text.find(message) == text.rfind(message); };
  return testing::FieldsAre(2, "", testing::AllOf(HasSubstr(message), testing::Truly(has_it_once)));
}

void PrintTo(const Finished& run, std::ostream* stream) {
  *stream << "status " << run.status << '\n' << run.out << run.err;
}

}  // namespace partita::test
