#include "writers/contender.hpp"

#include <stdexcept>

namespace bench {

ContenderName::ContenderName(const std::string& name) : kind(name.substr(0, name.find(':'))) {
  if (kind != name) settings = name.substr(kind.size() + 1);
}

std::unique_ptr<Contender> make_contender(const ContenderName& name, const Job& job) {
  if (name.kind == "off") return nullptr;
  if (name.kind == "apio") return make_apio_writer(name.settings, job);
  if (name.kind == "floor") return make_floor_writer(job);
  if (name.kind == "hdf5") return make_hdf5_writer(name.settings, job);
#ifdef BENCH_ADIOS2
  if (name.kind == "adios2") return make_adios2_writer(name.settings, job);
#endif
  throw std::invalid_argument("this build has no contender '" + name.kind + "'");
}

}  // namespace bench
