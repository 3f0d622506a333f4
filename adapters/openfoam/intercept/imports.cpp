#include "intercept/imports.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <string_view>
#include <vector>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF has its addresses as numbers
namespace apio::foam {
namespace {

using Address = Elf64_Addr;

struct Interception {
  void* replacement;
  void** original;
};

struct Registry {
  std::map<std::string, Interception, std::less<>> functions;
  unsigned long long loads = 0;  // dlpi_adds at the last apply_interceptions().
};

Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

bool is_table_entry([[maybe_unused]] Elf64_Xword type) {
#if defined(__x86_64__)
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
  return false;
#endif
}

void* definition_of(const char* name) {
  void* found = dlsym(RTLD_DEFAULT, name);
  // A program that takes a function's address may offer its own stub, which would lead back to us.
  Dl_info library{};
  void* symbol = nullptr;
  if (found != nullptr && dladdr1(found, &library, &symbol, RTLD_DL_SYMENT) != 0 &&
      symbol != nullptr && static_cast<const Elf64_Sym*>(symbol)->st_shndx == SHN_UNDEF) {
    found = dlsym(RTLD_NEXT, name);
  }
  // __xstat and its kin are kept only for binaries that were built on an older C library.
  for (const char* version : {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"}) {
    if (found == nullptr) found = dlvsym(RTLD_DEFAULT, name, version);
  }
  return found;
}

// The program, or one of its libraries.
class Module {
 public:
  explicit Module(const dl_phdr_info& info) : base_(info.dlpi_addr) {
    const auto ours = reinterpret_cast<Address>(&registry);
    for (int i = 0; i < info.dlpi_phnum; ++i) {
      const auto& segment = info.dlpi_phdr[i];
      const Address start = base_ + segment.p_vaddr;
      const Address end = start + segment.p_memsz;
      if (segment.p_type == PT_LOAD && ours >= start && ours < end) is_ours_ = true;
      if (segment.p_type == PT_DYNAMIC) dynamic_ = reinterpret_cast<const Elf64_Dyn*>(start);
      if (segment.p_type == PT_GNU_RELRO) read_only_ = {page_of(start), page_of(end)};
    }
  }

  void patch() const {
    if (is_ours_ || dynamic_ == nullptr) return;
    patch(DT_RELA, DT_RELASZ);
    patch(DT_JMPREL, DT_PLTRELSZ);
  }

 private:
  static Address page_of(Address address) { return address - (address % getpagesize()); }

  Address value(Elf64_Sxword tag) const {
    const Elf64_Dyn* entry = dynamic_;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  // The loader relocates the addresses in the dynamic section, unless that section is read-only.
  template <class Entry>
  const Entry* table(Elf64_Sxword tag) const {
    const Address address = value(tag);
    return reinterpret_cast<const Entry*>(address < base_ ? base_ + address : address);
  }

  void patch(Elf64_Sxword table_tag, Elf64_Sxword size_tag) const {
    const auto* relocations = table<Elf64_Rela>(table_tag);
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    const std::size_t count = value(size_tag) / sizeof *relocations;
    for (std::size_t i = 0; i < count; ++i) {
      if (!is_table_entry(ELF64_R_TYPE(relocations[i].r_info))) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      const auto found = registry().functions.find(std::string_view(names + symbol.st_name));
      if (found == registry().functions.end()) continue;
      const auto [replacement, original] = found->second;
      if (*original == nullptr) *original = definition_of(found->first.c_str());
      if (*original != nullptr) store(base_ + relocations[i].r_offset, replacement);
    }
  }

  void store(Address address, void* function) const {
    auto* const slot = reinterpret_cast<void**>(address);
    if (*slot == function) return;
    const bool locked = address >= read_only_.first && address < read_only_.second;
    auto* const page = reinterpret_cast<void*>(page_of(address));
    if (locked && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) return;
    __atomic_store_n(slot, function, __ATOMIC_RELEASE);
    if (locked) mprotect(page, getpagesize(), PROT_READ);
  }

  Address base_;
  const Elf64_Dyn* dynamic_ = nullptr;
  std::pair<Address, Address> read_only_;
  bool is_ours_ = false;
};

}  // namespace

void intercept(const std::string& name, void* replacement, void** original) {
  registry().functions[name] = {replacement, original};
  registry().loads = 0;
}

void apply_interceptions() {
  std::vector<Module> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        auto& found = *static_cast<std::vector<Module>*>(list);
        if (found.empty() && info->dlpi_adds == registry().loads) return 1;
        registry().loads = info->dlpi_adds;
        found.emplace_back(*info);
        return 0;
      },
      &modules);
  for (const Module& module : modules) module.patch();
}

}  // namespace apio::foam
// NOLINTEND(performance-no-int-to-ptr)
