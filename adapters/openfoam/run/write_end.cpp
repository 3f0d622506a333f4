#include "run/write_end.hpp"

#include <atomic>
#include <vector>

#include "release.hpp"

namespace apio::foam {
namespace {

using Table = Foam::HashTable<Foam::regIOobject*>;

std::atomic<bool> writing = false;

// A hash table is walked bucket by bucket. Returns a name that falls in the last bucket of any
// table with up to 4096 buckets.
Foam::word name_in_last_bucket() {
  constexpr unsigned buckets = 4096;
  for (int number = 0;; ++number) {
    Foam::word name("apioEndOfWrite" + std::to_string(number));
    if (Table::hasher()(name) % buckets == buckets - 1) return name;
  }
}

std::vector<Foam::word> names_after(const Table& table, const Foam::word& name) {
  std::vector<Foam::word> names;
  for (auto entry = table.cfind(name); ++entry != table.cend();) names.push_back(entry.key());
  return names;
}

class EndOfWrite final : public Foam::regIOobject {
 public:
  EndOfWrite(const Foam::word& name, const Foam::Time& time)
      : regIOobject(IOobject(name, time.constant(), time, NO_READ, AUTO_WRITE)) {}

  bool writeData(Foam::Ostream& /*out*/) const override { return true; }
  bool writeObject(APIO_FOAM_FORMAT_PARAMETERS, bool /*here*/) const override {
    if (names_after(db(), name()).empty()) note_write_end();
    return true;
  }
};

}  // namespace

void watch_for_write_end(const Foam::Time& time) {
  static const Foam::word name = name_in_last_bucket();
  writing = true;
  Table& table = const_cast<Foam::Time&>(time);
  if (!table.found(name)) Foam::regIOobject::store(new EndOfWrite(name, time));
  // An entry that is inserted again goes to the front of its bucket.
  for (const Foam::word& other : names_after(table, name)) {
    Foam::regIOobject* const object = table[other];
    table.erase(other);
    table.insert(other, object);
  }
}

void note_write_end() {
  writing = false;
}

bool may_be_writing_a_time() {
  return writing;
}

}  // namespace apio::foam
