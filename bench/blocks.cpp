#include <fstream>
#include <iterator>

#include "contender.hpp"
#include "machine.hpp"
#include "measure.hpp"

namespace bench {

Block run_block(Stencil& stencil, const std::string& contender, int steps,
                const std::filesystem::path& directory) {
  if (this_rank() == 0) std::filesystem::create_directory(directory);
  MPI_Barrier(MPI_COMM_WORLD);
  const auto writer = make_contender(contender, {stencil, directory});
  std::int64_t step = 1;
  run_step(stencil, *writer, step);
  writer->drain();

  Block block;
  const double stolen_before = stolen_seconds();
  block.seconds = seconds_of([&] {
    while (step <= steps) run_step(stencil, *writer, ++step);
    const double drain_start = MPI_Wtime();
    writer->drain();
    block.drain_seconds = MPI_Wtime() - drain_start;
  });
  block.stolen_seconds = stolen_seconds() - stolen_before;
  block.drain_seconds = largest_over_ranks(block.drain_seconds);

  writer->close();
  block.peak_resident_bytes = largest_over_ranks(peak_resident_bytes());
  writer->verify(step);
  if (this_rank() == 0) {
    std::ifstream report(directory / "report.json");
    block.report.assign(std::istreambuf_iterator<char>(report), {});
  }
  remove_and_settle(directory);
  return block;
}

std::vector<int> order_in_round(int count, int round) {
  std::vector<int> order(count);
  for (int place = 0; place < count; ++place) {
    const int first_round = place % 2 == 1 ? (place + 1) / 2 : count - place / 2;
    order[place] = (first_round + round) % count;
  }
  return order;
}

}  // namespace bench
