// What the kernel's files say of a job's free memory, on made-up machines.
#include "base/free_memory.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace apio::base {
namespace {

constexpr std::uint64_t gib = std::uint64_t{1} << 30;

class FreeMemoryTest : public testing::Test {
 protected:
  FreeMemoryTest() {
    put("proc/meminfo",
        "MemTotal:  67108864 kB\nMemAvailable:   33554432 kB\nCommitLimit: 9437184 kB\n"
        "Committed_AS: 2097152 kB\nHugePages_Total: 0\n");
  }
  ~FreeMemoryTest() override { std::filesystem::remove_all(root_); }

  void put(const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }
  void put_gib(const std::string& name, std::uint64_t size) {
    put(name, std::to_string(size * gib) + "\n");
  }
  std::uint64_t shared() const { return free_memory(root_).shared; }

 private:
  std::filesystem::path root_ = testing::TempDir() + "apio-memory-" + std::to_string(getpid());
};

TEST_F(FreeMemoryTest, WithNoCgroupItIsTheNodes) {
  EXPECT_EQ(shared(), 32 * gib);
  put("proc/sys/vm/overcommit_memory", "2\n");
  EXPECT_EQ(shared(), 7 * gib);
}

TEST_F(FreeMemoryTest, TheTightestCgroupAboveTheProcessCounts) {
  put("proc/self/cgroup", "0::/slurm/job_7/step_0/task_3\n");
  put("proc/self/mountinfo",
      "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
      "30 21 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  const std::string job = "sys/fs/cgroup/slurm/job_7/";
  put(job + "step_0/task_3/memory.max", "max\n");
  EXPECT_EQ(shared(), 32 * gib);
  put_gib(job + "memory.max", 10);
  put_gib(job + "memory.current", 7);
  put(job + "memory.stat", "anon 5\ninactive_file 1073741824\nactive_file 1073741824\n");
  EXPECT_EQ(shared(), 5 * gib);
  put_gib(job + "step_0/memory.high", 6);
  put_gib(job + "step_0/memory.current", 4);
  EXPECT_EQ(shared(), 2 * gib);
  put_gib(job + "step_0/memory.current", 7);
  EXPECT_EQ(shared(), 0);
}

TEST_F(FreeMemoryTest, AContainerSeesVersion1FromItsOwnGroupDown) {
  put("proc/self/cgroup", "5:cpu:/other\n4:hugetlb,memory:/docker/abc\n");
  put("proc/self/mountinfo",
      "30 21 0:26 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n"
      "31 21 0:27 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,hugetlb,memory\n");
  put_gib("sys/fs/cgroup/cpu/memory.limit_in_bytes", 1);
  put_gib("sys/fs/cgroup/memory/memory.limit_in_bytes", 8);
  put_gib("sys/fs/cgroup/memory/memory.usage_in_bytes", 6);
  put("sys/fs/cgroup/memory/memory.stat", "inactive_file 0\ntotal_inactive_file 1073741824\n");
  EXPECT_EQ(shared(), 3 * gib);
}

}  // namespace
}  // namespace apio::base
