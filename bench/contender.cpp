#include "contender.hpp"

#include <stdexcept>

namespace bench {

std::unique_ptr<Contender> make_contender(const std::string& name, const Job& job) {
  const std::size_t colon = name.find(':');
  const std::string kind = name.substr(0, colon);
  const std::string settings = colon == std::string::npos ? "" : name.substr(colon + 1);
  if (kind == "off") return std::make_unique<Contender>();
  if (kind == "apio") return make_apio_writer(settings, job);
  if (kind == "raw") return make_raw_writer(job);
  if (kind == "hdf5") return make_hdf5_writer(settings, job);
  throw std::invalid_argument("unknown contender '" + name + "'");
}

void run_step(Stencil& stencil, Contender& contender, std::int64_t step) {
  contender.begin_step(step);
  for (int field = 0; field < Stencil::field_count; ++field) {
    contender.before_update(field);
    stencil.update(field);
    contender.after_update(field);
  }
  contender.end_step(step);
}

}  // namespace bench
