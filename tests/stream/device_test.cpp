// Device fields. The examples' tests run one on a device that really has its own memory.
#include <apio/apio.hpp>

#include "support/random.hpp"
#include "support/restart.hpp"

namespace apio::test {
namespace {

// Stands between the library and an array, and watches the transfers.
struct Device {
  Array& array;
  int fetches = 0;
  int fails_from = INT32_MAX;  // Counts fetches and stores.
  int transfers = 0;

  static int transfer(void* context, void* host, std::size_t offset, std::size_t bytes,
                      bool stores) {
    Device& device = *static_cast<Device*>(context);
    EXPECT_TRUE(on_main_thread());
    EXPECT_TRUE(bytes > 0 && bytes <= 4 * mib && offset + bytes <= device.array.size());
    if (++device.transfers >= device.fails_from) return 700;
    device.fetches += stores ? 0 : 1;
    char* there = device.array.data() + offset;
    std::memcpy(stores ? there : host, stores ? host : there, bytes);
    return 0;
  }

  void add_to(Output& out, bool can_store = true) {
    const apio_transfer fetch = [](void* c, void* h, std::size_t o, std::size_t b) {
      return transfer(c, h, o, b, false);
    };
    const apio_transfer store = [](void* c, void* h, std::size_t o, std::size_t b) {
      return transfer(c, h, o, b, true);
    };
    EXPECT_OK(apio_add_device_field(out, "d", fetch, can_store ? store : nullptr, this,
                                    array.type(), array.components(), out.layout(array.cells())));
  }
};

class DeviceProperty : public StreamTest, public testing::WithParamInterface<int> {};

TEST_P(DeviceProperty, IsFetchedOnlyOnWrittenStepsAndRestoredWithItsGhostsKept) {
  Random shared(GetParam());
  Random local(GetParam() * 100 + rank());
  const Axes shape = random_shape(shared, GetParam() % 4 == 0 ? 600 * kib : 5000);
  const auto type = shared.pick<apio_type>({APIO_F64, APIO_F32, APIO_U8});
  const int components = static_cast<int>(shared.between(1, 3));
  Array array(random_box(shared, local, shape, ranks()), type, components);
  Array p;
  Device device{array};
  Output out("every=2," + shared.pick<std::string>({"buffer=0", "buffer=1MiB", "buffer=auto",
                                                    "mode=sync", "mode=classic"}));
  out.add("p", p);
  device.add_to(out);
  for (int step = 1; step <= 4; ++step) {
    const int before = device.fetches;
    out.begin(step);
    array.fill(step);
    update(p, step);
    EXPECT_EQ(device.fetches, before);
    out.end();
    array.fill(99);
    EXPECT_TRUE(step % 2 == 0 || device.fetches == before);
  }
  out.close();
  EXPECT_TRUE(out.holds(2, "d", array, 2));
  EXPECT_TRUE(out.holds(4, "d", array, 4));

  Array other(random_box(shared, local, shape, ranks()), type, components);
  Device again{other};
  Output next;
  again.add_to(next);
  EXPECT_EQ(restore(next), 4);
  EXPECT_TRUE(is_version(other, 4));
}

INSTANTIATE_TEST_SUITE_P(Seeds, DeviceProperty, testing::Range(0, 12));

class Devices : public StreamTest {
 protected:
  Array array{Cells::each(1200 * kib)};
  Device device{array};
};

TEST_F(Devices, AFailingFetchCostsOnlyItsSnapshot) {
  Output out;
  device.add_to(out);
  for (int step = 1; step <= 3; ++step) {
    device.fails_from = step == 2 && last_rank() ? device.transfers + 2 : INT32_MAX;
    out.begin(step);
    array.fill(step);
    out.end();
  }
  EXPECT_ERROR(apio_close(out.take()), APIO_ERR_SYSTEM,
               "step 2 is lost.*fetch function of device field 'd' returned 700");
  EXPECT_EQ(out.steps(), (Axes{1, 3}));
  EXPECT_TRUE(out.holds(3, "d", array, 3));
  EXPECT_TRUE(out.temporaries().empty());
}

TEST_F(Devices, RestoreFailsOnEveryRankWithNoStoreOrAFailingOne) {
  Output out;
  device.add_to(out);
  out.begin(1);
  out.end();
  if (last_rank()) device.fails_from = 0;
  EXPECT_ERROR(try_restore(out), APIO_ERR_SYSTEM,
               "store function of device field 'd' returned 700");
  out.close();
  Output next;
  device.add_to(next, false);
  EXPECT_ERROR(try_restore(next), APIO_ERR_ARGUMENT, "'d' cannot be restored");
  EXPECT_ERROR(apio_add_device_field(next, "e", nullptr, nullptr, nullptr, APIO_U8, 1,
                                     next.layout(array.cells())),
               APIO_ERR_ARGUMENT, "NULL for fetch");
}

TEST_F(Devices, AListRestoresByItsIdsAndDoublesCanBeStoredAsFloats) {
  std::vector<double> numbers{0.5 + rank()};
  const auto fetch = [&](void* host, std::size_t /*offset*/, std::size_t bytes) {
    std::memcpy(host, numbers.data(), bytes);
    return 0;
  };
  const auto store = [&](void* host, std::size_t /*offset*/, std::size_t bytes) {
    std::memcpy(numbers.data(), host, bytes);
    return 0;
  };
  for (const std::string precision : {"native", "f32"}) {
    Stream out(world(), scratch() / precision, "precision=" + precision);
    out.add_device_field<double>("d", fetch, nullptr, out.list_layout(Axes{rank()}));
    Loop loop(out);
    loop.begin_step(1, 0);
    loop.end_step();
  }
  EXPECT_EQ(Results("f32").read(1, "fields/d").as<float>()[rank()], 0.5 + rank());
  Stream out(world(), scratch() / "native");
  out.add_device_field<double>("d", fetch, store, out.list_layout(Axes{ranks() - 1 - rank()}));
  EXPECT_TRUE(out.restore());
  EXPECT_EQ(numbers[0], ranks() - 0.5 - rank());
}

}  // namespace
}  // namespace apio::test
