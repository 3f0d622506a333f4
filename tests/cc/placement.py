"""Holds --apio-auto to directives that are already well placed.

Each case is built as it stands by the plain compiler, and with its FU and LU lines deleted by
apio-cc. Both run under check=on. Time is counted in calls of work(), so windows are exact. A
field that has no directives in its case may be placed or copied.
"""

import json
import re

from snippets import Builder, assert_same, by_name, without_directives

# Adds up, by field, the ticks from an LU that a snapshot uses to the FU of that array.
STOPWATCH = r"""
#include <stdio.h>
#include <string.h>
extern long ticks;
typedef void* Locate(void*);
static struct Field { char name[32]; Locate* locate; void* context; long window; } fields[16];
static struct Queued { const void* data; long since; struct Field* field; } queued[64];
static int field_count;
static void* fixed(void* context) { return context; }
static void* pointed(void* context) { return *(void**)context; }
static void add(const char* name, Locate* locate, void* context) {
  fields[field_count] = (struct Field){"", locate, context, 0};
  strcpy(fields[field_count++].name, name);
}
static struct Queued* find(const void* data) {
  for (int i = 0; i < 64; ++i) if (queued[i].data == data) return &queued[i];
  return NULL;
}
int __real_apio_add_field(void*, const char*, void*, int, int, void*);
int __wrap_apio_add_field(void* out, const char* name, void* data, int type, int n, void* cells) {
  add(name, fixed, data);
  return __real_apio_add_field(out, name, data, type, n, cells);
}
int __real_apio_add_moving_field(void*, const char*, Locate*, void*, int, int, void*);
int __wrap_apio_add_moving_field(void* out, const char* name, Locate* locate, void* context,
                                 int type, int n, void* cells) {
  add(name, locate ? locate : pointed, context);
  return __real_apio_add_moving_field(out, name, locate, context, type, n, cells);
}
int __real_apio_iwrite(const void*), __real_apio_iwait(const void*), __real_apio_end_step(void*);
int __wrap_apio_iwrite(const void* data) {
  if (data && !find(data)) *find(NULL) = (struct Queued){data, ticks, NULL};
  return __real_apio_iwrite(data);
}
int __wrap_apio_end_step(void* out) {
  for (struct Field* field = fields; field < fields + field_count; ++field) {
    struct Queued* write = find(field->locate(field->context));
    if (write) write->field = field;
  }
  return __real_apio_end_step(out);
}
static void release(struct Queued* write) {
  if (write && write->field) write->field->window += ticks - write->since;
  if (write) *write = (struct Queued){0};
}
int __wrap_apio_iwait(const void* data) {
  release(find(data));
  return __real_apio_iwait(data);
}
__attribute__((destructor)) static void show(void) {
  for (int i = 0; i < 64; ++i) release(&queued[i]);
  FILE* file = fopen("windows", "a");
  for (int i = 0; i < field_count; ++i) fprintf(file, "%s %ld\n", fields[i].name, fields[i].window);
  fclose(file);
}
"""


def as_calls(case):
    """Spells the directives as calls, for a plain compiler."""
    prefix = "apio::" if case.cxx else "apio_"

    def calls(directive):
        function = prefix + {"FU": "iwait", "LU": "iwrite"}[directive[1]]
        return "".join(f"{function}({operand});" for operand in directive[2].split(","))

    return re.sub(r"^#(FU|LU) (.*)", calls, case.text, flags=re.M)


def windows(path):
    return {name: int(ticks) for name, ticks in map(str.split, path.read_text().splitlines())}


def assert_placed_as_well(project, build, mpirun, stopwatch, case):
    builder = Builder(project, build, mpirun)
    plain = builder.plain(case, as_calls(case), *stopwatch)
    flags = ["--apio-auto", "--apio-report=json"]
    result, placed = builder.wrapped(case, without_directives(case.text), flags, *stopwatch)
    assert_same(placed, plain)
    assert result.stderr == ""

    predicted, measured = by_name(json.loads(result.stdout)), by_name(placed.report)
    assert predicted.keys() == measured.keys()
    wanted, found = windows(project.root / "plain/windows"), windows(project.root / "windows")
    for name, field in predicted.items():
        assert field["verdict"] in ("proved", "copied")
        if field["verdict"] == "copied":
            assert field["reason"] and measured[name]["queued_at_lu"] == 0
        if wanted[name] > 0:
            assert field["verdict"] == "proved", field["reason"]
            assert found[name] >= wanted[name], name
            assert measured[name]["taken_at_end"] <= by_name(plain.report)[name]["taken_at_end"]
