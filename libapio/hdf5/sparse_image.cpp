#include "hdf5/sparse_image.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "hdf5/handle.hpp"

namespace apio::hdf5 {
namespace {

// Calls visit(page, offset in the page, offset in the range, length) across a range of the file.
template <class Visit>
void for_each_page(std::uint64_t offset, std::size_t size, const Visit& visit) {
  for (std::size_t done = 0; done < size;) {
    const std::size_t within = (offset + done) % base::page_size;
    const std::size_t length = std::min(base::page_size - within, size - done);
    visit((offset + done) / base::page_size, within, done, length);
    done += length;
  }
}

struct OpenImage {
  H5FD_t common;  // HDF5 requires it to come first.
  SparseImage* image;
};

SparseImage& image_of(const H5FD_t* file) {
  return *reinterpret_cast<const OpenImage*>(file)->image;
}

// Members are set by name, since their order differs between HDF5's releases.
H5FD_class_t driver_class() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 411;  // HDF5 leaves 256 to 511 to drivers that are not distributed as plugins.
#endif
  driver.name = "apio_sparse_image";
  driver.maxaddr = haddr_t{1} << 62;
  driver.fc_degree = H5F_CLOSE_STRONG;
  driver.fapl_size = sizeof(void*);
  driver.open = [](const char*, unsigned, hid_t access, haddr_t) {
    SparseImage* image = *static_cast<SparseImage* const*>(H5Pget_driver_info(access));
    return reinterpret_cast<H5FD_t*>(new (std::nothrow) OpenImage{{}, image});
  };
  driver.close = [](H5FD_t* file) -> herr_t {
    delete reinterpret_cast<OpenImage*>(file);
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return image_of(file).size(); };
  driver.get_eof = driver.get_eoa;
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t size) -> herr_t {
    image_of(file).resize(size);
    return 0;
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t at, size_t size, void* out) -> herr_t {
    image_of(file).read(at, size, out);
    return 0;
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t at, size_t size,
                    const void* data) -> herr_t {
    return base::attempt([&] { image_of(file).write(at, size, data); }) ? -1 : 0;
  };
  return driver;
}

}  // namespace

// Registered anew each time, because the solver may have called H5close.
SparseImage::SparseImage() {
  require_own_series();
  const H5FD_class_t driver = driver_class();
  driver_ = checked(H5FDregister(&driver));
}

SparseImage::~SparseImage() {
  H5FDunregister(driver_);
}

void SparseImage::read(std::uint64_t offset, std::size_t size, void* out) const {
  std::memset(out, 0, size);
  for_each_page(offset, size, [&](auto page, auto within, auto done, auto length) {
    const auto found = pages_.find(page);
    if (found != pages_.end())
      std::memcpy(static_cast<std::byte*>(out) + done, found->second.data() + within, length);
  });
}

void SparseImage::write(std::uint64_t offset, std::size_t size, const void* data) {
  for_each_page(offset, size, [&](auto page, auto within, auto done, auto length) {
    std::memcpy(pages_[page].data() + within, static_cast<const std::byte*>(data) + done, length);
  });
}

void SparseImage::attach(hid_t file_access) {
  SparseImage* const image = this;
  checked(H5Pset_driver(file_access, driver_, static_cast<const void*>(&image)));
}

}  // namespace apio::hdf5
