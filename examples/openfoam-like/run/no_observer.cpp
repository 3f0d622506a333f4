#include "run/observer.hpp"

namespace fv::observer {

void on_fields(const std::vector<FieldView>& /*fields*/) {}
void on_begin_step(std::int64_t /*step*/) {}
void on_end_step(std::int64_t /*step*/, double /*time*/) {}
void on_finish() {}

}  // namespace fv::observer
