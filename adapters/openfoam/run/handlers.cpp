// OpenFOAM's file handlers, with the writing handed to Output. Loading the library puts them in the
// place of the stock ones, under the same names, so a case need not name them.
#include "addToRunTimeSelectionTable.H"
#include "argList.H"
#include "hostCollatedFileOperation.H"
#include "release.hpp"
#include "run/output.hpp"
#include "run/partial_times.hpp"
#include "uncollatedFileOperation.H"

namespace apio::foam {
namespace {

using namespace Foam;
using Ranks = Tuple2<label, labelList>;

template <class Stock>
class Handler : public Stock {
 public:
  explicit Handler(bool verbose) : Stock(false) { print_banner(verbose); }
  Handler(const Ranks& ranks, bool distributed, bool verbose) : Stock(ranks, distributed, false) {
    print_banner(verbose);
  }

  // Makes OpenFOAM construct ours in place of the stock handler, and replaces the one in use.
  static void replace_stock() {
    fileOperation::wordConstructorTablePtr_->set(Stock::typeName, make<bool>);
    APIO_FOAM_SINCE_2306(fileOperation::commConstructorTablePtr_->set(
        Stock::typeName, make<const Ranks&, bool, bool>);)
    release::HandlerPointer& current = fileOperation::fileHandlerPtr_;
    if (current.get() == nullptr || current->type() != Stock::typeName) return;
    const fileOperation& stock = *current.get();
    auto ours = release::handler_like<Handler>(stock, argList::bannerEnabled());
    ours->monitorPtr_ = std::move(const_cast<fileOperation&>(stock).*&Handler::monitorPtr_);
    ours->replaced_.swap(current);
    current.reset(ours.release());
  }

  bool writeObject(const regIOobject& object, APIO_FOAM_FORMAT_PARAMETERS,
                   bool here) const override {
    const WriteTarget target = target_of(object);
    if (!output_->takes(object, target))
      return Stock::writeObject(object, APIO_FOAM_FORMAT_ARGUMENTS, here);
    // A serial collated run writes a file even for an object with no data, such as an empty cloud.
    return output_->write(object, IOstreamOption(APIO_FOAM_FORMAT_ARGUMENTS),
                          here || (collates && !UPstream::parRun()), target);
  }

  void setTime(const Time& time) const override {
    output_->set_time(time);
    Stock::setTime(time);
  }

  // purgeWrite looks its time up, and removes it straight after the write call.
  using Stock::filePath;
  fileName filePath(const fileName& path APIO_FOAM_SINCE_2212(, bool gzip,
                                                              bool follow)) const override {
    return output_->may_purge(path)
               ? path
               : fileOperation::filePath(path APIO_FOAM_SINCE_2212(, gzip, follow));
  }
  bool rmDir(const fileName& path,
             bool silent APIO_FOAM_SINCE_2212(, bool only_if_empty)) const override {
    if (APIO_FOAM_SINCE_2212(only_if_empty ||) !output_->may_purge(path))
      return Stock::rmDir(path, silent APIO_FOAM_SINCE_2212(, only_if_empty));
    output_->purge(path);
    return true;
  }

  instantList findTimes(const fileName& directory, const word& constant) const override {
    instantList times = Stock::findTimes(directory, constant);
    if (directory.name().starts_with("processor")) {
      const auto partial = [](const instant& time) { return is_partial_time(time.name()); };
      times.resize(label(std::remove_if(times.begin(), times.end(), partial) - times.begin()));
    }
    for (const std::string& name : output_->hidden_times(directory)) {
      const auto same = [&](const instant& time) { return time.name() == name; };
      if (std::none_of(times.begin(), times.end(), same)) times.append(instant(word(name)));
    }
    const bool has_constant = !times.empty() && times[0].name() == constant;
    std::stable_sort(times.begin() + (has_constant ? 1 : 0), times.end(), instant::less());
    return times;
  }

  void flush() const override {
    output_->publish_now();
    Stock::flush();
  }

 private:
  static constexpr bool collates = std::is_base_of_v<fileOperations::collatedFileOperation, Stock>;

  template <class... Arguments>
  static autoPtr<fileOperation> make(Arguments... arguments) {
    return autoPtr<fileOperation>(new Handler(arguments...));
  }
  static void print_banner(bool verbose) {
    if (verbose) DetailInfo << "I/O    : AP-IO, " << Stock::typeName << endl;
  }
  WriteTarget target_of(const IOobject& object) const {
    if (!collates || !UPstream::parRun()) return {object.time().path()};
    return {this->processorsCasePath(object, this->processorsDir(object)), this->comm_};
  }

  const std::shared_ptr<Output> output_ = Output::shared();
  release::HandlerPointer replaced_;  // Kept alive, because it may own our communicator.
};

// A case may also ask for the adapter by these names.
// NOLINTBEGIN(readability-identifier-naming): OpenFOAM's macros make the names
class Uncollated final : public Handler<fileOperations::uncollatedFileOperation> {
 public:
  TypeName("apio");
  using Handler::Handler;
};

class Collated final : public Handler<fileOperations::collatedFileOperation> {
 public:
  TypeName("apioCollated");
  using Handler::Handler;
};

defineTypeNameAndDebug(Uncollated, 0);
addToRunTimeSelectionTable(fileOperation, Uncollated, word);
APIO_FOAM_SINCE_2306(addToRunTimeSelectionTable(fileOperation, Uncollated, comm);)
defineTypeNameAndDebug(Collated, 0);
addToRunTimeSelectionTable(fileOperation, Collated, word);
APIO_FOAM_SINCE_2306(addToRunTimeSelectionTable(fileOperation, Collated, comm);)
// NOLINTEND(readability-identifier-naming)

// Time loads a case's libraries before it looks for the latest time.
[[maybe_unused]] const bool loaded = [] {
  find_partial_times();
  Handler<fileOperations::uncollatedFileOperation>::replace_stock();
  Handler<fileOperations::collatedFileOperation>::replace_stock();
  Handler<fileOperations::hostCollatedFileOperation>::replace_stock();
  return true;
}();

}  // namespace
}  // namespace apio::foam
