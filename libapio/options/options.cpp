#include "options/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "options/option_values.hpp"
#include "storage/lustre.hpp"

namespace apio {
namespace {

using base::Code;
using base::fail;
using Text = std::string_view;

constexpr std::size_t longest_options = 65536;

const std::vector<Text> modes{"pipeline", "copy", "classic", "sync", "off"};
const std::vector<Text> checks{"guard", "on", "off"};
const std::vector<Text> direct_choices{"auto", "on", "off"};
const std::vector<Text> error_actions{"return", "abort"};
const std::vector<Text> existing_actions{"branch", "replace", "refuse"};
const std::vector<Text> absent_actions{"error", "keep"};
const std::vector<Text> precisions{"native", "f32"};
constexpr Text environment_name = "APIO_OPTIONS";

constexpr std::int64_t most_in_flight = 256;  // Each may hold a descriptor.
constexpr std::int64_t most_learned_steps = 1000;

// A count from 1 to `most`, or one of the `words`, which stand for 0, -1 and so on.
std::int64_t read_count_or(Text text, std::int64_t most, const std::vector<Text>& words) {
  const auto word = std::find(words.begin(), words.end(), text);
  if (word != words.end()) return words.begin() - word;
  std::int64_t count = 0;
  if (base::attempt([&] { count = read_count(text); }) || count == 0 || count > most) {
    fail(Code::argument, "expected a whole number, 1 {}, or {}",
         most == INT64_MAX ? "or more" : fmt::format("to {}", most), fmt::join(words, " or "));
  }
  return count;
}

std::uint64_t read_stripe_size(Text text) {
  if (text == "auto") return 0;
  const std::uint64_t size = read_size(text);
  if (size == 0 || size % storage::lustre::stripe_unit != 0 ||
      size > storage::lustre::largest_stripe) {
    fail(Code::argument, "expected auto, or a multiple of 64KiB below 4GiB, such as 4MiB");
  }
  return size;
}

std::uint64_t read_piece(Text text) {
  constexpr std::uint64_t unit = std::uint64_t{256} << 10;
  if (text == "auto") return 0;
  const std::uint64_t size = read_size(text);
  if (size == 0 || size % unit != 0 || size > 16 * unit) {
    fail(Code::argument, "expected auto, or a multiple of 256KiB up to 4MiB");
  }
  return size;
}

std::optional<std::uint64_t> read_buffer(Text text) {
  if (text == "auto") return std::nullopt;
  return read_size(text);
}

std::string read_stage(Text text) {
  if (lower_case(text) == "none") return "";
  if (text.empty() || text.front() != '/') {
    fail(Code::argument, "expected none, or a directory's absolute path");
  }
  return std::string(text);
}

// Returns 0 for `word`, 1 for on and 2 for off.
std::size_t read_switch_or(Text text, Text word) {
  std::size_t choice = 0;
  if (text == word || !base::attempt([&] { choice = read_switch(text) ? 1 : 2; })) return choice;
  fail(Code::argument, "expected one of {}, on, off", word);
}

struct Key {
  Text name;
  void (*read)(Options&, Text);
  std::string (*show)(const Options&);
};

template <auto member, auto read>
constexpr Key plain_key(Text name) {
  return {name, [](Options& o, Text text) { o.*member = read(text); },
          [](const Options& o) {
            if constexpr (std::is_same_v<decltype(o.*member), const bool&>)
              return std::string(o.*member ? "on" : "off");
            return fmt::to_string(o.*member);
          }};
}

// For an enum. A choice of three whose last two are on and off takes every spelling of a switch.
template <auto member, const std::vector<Text>& names>
constexpr Key choice_key(Text name) {
  return {name,
          [](Options& o, Text text) {
            const std::size_t choice =
                names[1] == "on" ? read_switch_or(text, names[0]) : read_choice(text, names);
            o.*member = static_cast<std::decay_t<decltype(o.*member)>>(choice);
          },
          [](const Options& o) { return std::string(names[static_cast<std::size_t>(o.*member)]); }};
}

constexpr Key keys[] = {
    {"every",
     [](Options& o, Text text) {
       o.every = read_count(text);
       o.every_time = 0;
     },
     [](const Options& o) { return std::to_string(o.every); }},
    {"every_time",
     [](Options& o, Text text) {
       o.every_time = read_interval(text);
       o.every = 0;
     },
     [](const Options& o) { return fmt::format("{}", o.every_time); }},
    {"buffer", [](Options& o, Text text) { o.buffer = read_buffer(text); },
     [](const Options& o) { return o.buffer ? std::to_string(*o.buffer) : "auto"; }},
    choice_key<&Options::mode, modes>("mode"),
    choice_key<&Options::check, checks>("check"),
    choice_key<&Options::on_error, error_actions>("on_error"),
    choice_key<&Options::direct, direct_choices>("direct"),
    plain_key<&Options::report, read_switch>("report"),
    plain_key<&Options::trace, read_switch>("trace"),
    plain_key<&Options::steer, read_switch>("steer"),
    {"keep", [](Options& o, Text text) { o.keep = read_count_or(text, INT64_MAX, {"all"}); },
     [](const Options& o) { return o.keep == 0 ? "all" : std::to_string(o.keep); }},
    choice_key<&Options::existing, existing_actions>("existing"),
    choice_key<&Options::absent, absent_actions>("absent"),
    choice_key<&Options::precision, precisions>("precision"),
    plain_key<&Options::compress, read_switch>("compress"),
    {"bits", [](Options& o, Text text) { o.bounds.read_bits(text); },
     [](const Options& o) { return describe_bits(o.bounds); }},
    {"tolerance", [](Options& o, Text text) { o.bounds.read_tolerances(text); },
     [](const Options& o) { return describe_tolerances(o.bounds); }},
    {"stop_signal", [](Options& o, Text text) { o.stop_signals = read_signals(text); },
     [](const Options& o) { return fmt::format("{}", fmt::join(o.stop_signals, "+")); }},
    {"files",
     [](Options& o, Text text) {
       o.files = read_count_or(text, Options::most_files, {"auto", "node"});
     },
     [](const Options& o) {
       return o.files == Options::file_per_node ? "node" : std::to_string(o.files);
     }},
    plain_key<&Options::stripe_size, read_stripe_size>("stripe_size"),
    {"stripe_count",
     [](Options& o, Text text) {
       o.stripe_count = static_cast<int>(read_count_or(
           text == "-1" ? "all" : text, storage::lustre::most_stripes, {"auto", "all"}));
     },
     [](const Options& o) { return std::to_string(o.stripe_count); }},
    plain_key<&Options::piece, read_piece>("piece"),
    {"writes", [](Options& o, Text text) { o.writes = read_count_or(text, 16, {"auto"}); },
     [](const Options& o) { return std::to_string(o.writes); }},
    {"stage", [](Options& o, Text text) { o.stage = read_stage(text); },
     [](const Options& o) { return std::string(o.stage.empty() ? "none" : "<a directory>"); }},
    {"in_flight",
     [](Options& o, Text text) { o.in_flight = read_count_or(text, most_in_flight, {"auto"}); },
     [](const Options& o) { return std::to_string(o.in_flight); }},
    {"learn",
     [](Options& o, Text text) { o.learn = read_count_or(text, most_learned_steps, {"off"}); },
     [](const Options& o) { return std::to_string(o.learn); }},
    {"writer_cpus", [](Options& o, Text text) { o.writer_cpus = read_cpus(text); },
     [](const Options&) { return std::string(); }},
    plain_key<&Options::io_ranks, read_count>("io_ranks"),
    plain_key<&Options::io_buffer, read_size>("io_buffer"),
};

const Key& find_key(const std::string& name) {
  std::vector<Text> names;
  for (const Key& key : keys) {
    if (key.name == name) return key;
    names.push_back(key.name);
  }
  fail(Code::argument, "unknown key '{}'; did you mean '{}'?", name, nearest(name, names));
}

std::vector<Setting> split(Text stream, Text text, Text origin) {
  if (text.size() > longest_options) {
    fail(Code::argument, "{} must be at most {} bytes long", origin, longest_options);
  }
  std::vector<Setting> settings;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of(",\n"), text.size());
    const Text setting = trim(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
    if (setting.empty()) continue;
    const std::string place = fmt::format("'{:.100}' in {}", setting, origin);
    const std::size_t equals = setting.rfind('=');
    const Text target = trim(setting.substr(0, equals));
    const std::size_t dot = target.rfind('.');  // A stream's name may have dots of its own.
    const bool addressed = dot != Text::npos;
    const bool run_together = target.find('=') != Text::npos && target.substr(0, dot) != stream;
    if (equals == Text::npos || run_together) {
      fail(Code::argument, "{}: expected key=value, with commas between", place);
    }
    settings.push_back({place, std::nullopt,
                        lower_case(trim(addressed ? target.substr(dot + 1) : target)),
                        std::string(setting.substr(equals + 1))});
    if (addressed) settings.back().stream = trim(target.substr(0, dot));
  }
  return settings;
}

void apply_setting(Options& options, Text stream, const Setting& setting, bool in_code) {
  const Key& key = find_key(setting.key);
  const bool is_bound = key.name == "bits" || key.name == "tolerance";
  if ((is_bound || key.name == "precision") && !setting.stream && !in_code) {
    fail(Code::argument,
         "name the stream, as in {}.{}, so that a restart stream cannot "
         "lose its digits by accident",
         stream.empty() ? "pictures" : stream, key.name);
  }
  if (key.name.substr(0, 3) == "io_" && setting.stream) {
    fail(Code::argument, "I/O ranks serve all streams, so this key names none");
  }

  // A setting for another stream is read too, so that its mistakes show at the first open.
  Options ignored;
  const bool mine = !setting.stream || *setting.stream == stream;
  std::string value = key.name == "stage" ? setting.value : with_plain_spaces(setting.value);
  if (key.name != "stage" && !is_bound) value = lower_case(value);
  key.read(mine ? options : ignored, trim(value));
}

}  // namespace

Options parse_options(Text name, Text code, Text environment, const std::vector<Setting>& file) {
  Options options;
  const auto apply = [&](const std::vector<Setting>& settings, bool in_code) {
    for (const Setting& setting : settings) {
      const auto failure = base::attempt([&] { apply_setting(options, name, setting, in_code); });
      if (failure) fail(failure->code(), "{}: {}", setting.place, failure->what());
    }
  };
  apply(split(name, code, name.empty() ? "the options" : "apio_open's options"), true);
  const bool read_only = options.mode == Mode::off;
  apply(file, false);
  apply(split(name, environment, environment_name), false);
  if (read_only) options.mode = Mode::off;
  if (options.compresses() && options.files != Options::automatic_files && options.files != 1) {
    fail(Code::argument, "a compressed snapshot is one file, so files must be auto or 1");
  }
  return options;
}

std::vector<Section> environment_sections(Text name, Text environment) {
  std::vector<Section> sections;
  for (const Setting& setting : split(name, environment, environment_name)) {
    if (!setting.stream) continue;
    sections.push_back({setting.place, *setting.stream, *setting.stream == name});
  }
  return sections;
}

std::string describe(const Options& options) {
  std::string text;
  for (const Key& key : keys) {
    if (key.show(options) == key.show(Options())) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", key.name, key.show(options));
  }
  return text.empty() ? "the defaults" : text;
}

Text name_of(Mode mode) {
  return modes[static_cast<std::size_t>(mode)];
}

}  // namespace apio
