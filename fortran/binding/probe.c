#include <ISO_Fortran_binding.h>

/* `section` is the one in probe.f90. */
int reads_rightly(const CFI_cdesc_t* section) {
  const CFI_dim_t* along = section->dim;
  return section->version == CFI_VERSION && section->rank == 2 && section->elem_len == 4 &&
         section->type == CFI_type_int32_t && section->attribute == CFI_attribute_pointer &&
         along[0].lower_bound == 7 && along[0].extent == 3 && along[0].sm == 8 &&
         along[1].lower_bound == 9 && along[1].extent == 5 && along[1].sm == 24;
}
