#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <sstream>

namespace partita::test {

/// A new folder, removed with this object.
class TemporaryFolder {
public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "partita-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw std::runtime_error("cannot make " + name);
    }
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

private:
  std::filesystem::path path_;
};

inline std::string contents_of(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

/// The lines of a tab-separated table below its header, each cut into its cells.
inline std::vector<std::vector<std::string>> rows_of(const std::filesystem::path& path) {
  std::vector<std::vector<std::string>> rows;
  std::ifstream file(path);
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    rows.push_back(line | std::views::split('\t') | std::ranges::to<std::vector<std::string>>());
  }
  EXPECT_FALSE(rows.empty()) << path;
  return rows;
}

/// A fixture whose tests read the folder named by `PARTITA_DATA_DIR`, and skip without it.
template <class Base> class WithData : public Base {
protected:
  void SetUp() override {
    const char* const given = std::getenv("PARTITA_DATA_DIR");
    if (given == nullptr) {
      GTEST_SKIP() << "PARTITA_DATA_DIR is not set";
    }
    data = std::filesystem::absolute(given);
  }

  std::filesystem::path data;
};

}  // namespace partita::test
