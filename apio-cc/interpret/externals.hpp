// Models the calls of functions whose bodies are not followed.
#pragma once

#include "interpret/apio_model.hpp"
#include "interpret/standard_library.hpp"
#include "ir/known_calls.hpp"

namespace apio::cc {

class Externals : RecorderClient {
 public:
  Externals(Recorder& recorder, ControlFlow& flow, Requests& requests, ApioModel& apio)
      : RecorderClient(recorder), flow_(flow), requests_(requests), apio_(apio) {}

  // Applies the callee's model: libapio's, the C++ library's, or its row of known calls. A callee
  // with none may change all that has escaped.
  void call(const Call& call, Path& path) {
    const Function& function = program_.functions[call.callee];
    memory_.blame({Memory::Cause::call, call.location, mode_.context, call.callee});
    if (function.kind == Function::Kind::standard || function.kind == Function::Kind::standard_io) {
      return give_result(call, standard_.call(call, path), path);
    }
    if (!function.method) {
      if (apio_.call(call, path)) return;
      const KnownCall* known = known_call(function.name);
      if (known != nullptr && function.global_name && function.kind == Function::Kind::library &&
          !prints_with_side_effect(call)) {
        return call_known(call, *known, path);
      }
      if (function.global_name && function.name == "realloc" && call.arguments.size() == 2) {
        // The new array keeps the name of the old one, and so keeps the pointers in it.
        recorder_.access(path, Access::release, call.arguments[0], call);
        if (places_[places_.sole(call.arguments[0])].is_memory()) {
          return give_result(call, places_.only(places_.sole(call.arguments[0])), path);
        }
        if (places_.members(call.arguments[0]).back() <= Places::null) {
          return call_known(call, *known_call("malloc"), path);
        }
        return give_result(call, call.arguments[0], path);
      }
    }
    // A program may declare a function of the C library itself. In the step, that is not relied on.
    const bool is_libc = !mode_.in_time_loop && function.global_name && is_in_libc(function.name);
    call_unseen(call, path,
                (function.kind == Function::Kind::unseen && !is_libc) || function.openfoam_cost);
  }

  // For a recursive call that is too deep to enter. It may write and repoint all that it can reach.
  void call_recursive(const Call& call, Path& path) {
    recorder_.forbid_summary();
    Ids start = places_.members(memory_.globals_of(call.callee));
    for (const Value argument : call.arguments) append(start, places_.members(argument));
    const Value reached = places_.value(memory_.reach(path.state, places_.value(std::move(start))));
    recorder_.access(path, Access::write, reached, call, Certainty::possible);
    if (program_.reaches(call.callee, &Function::stores_pointers)) {
      memory_.escape(path.state, reached);
      if (call.op.returns == object_result) memory_.escape(path.state, call.result);
      memory_.clobber(path.state);
      give_result(call, places_.only(Places::anywhere), path);
    }
  }

 private:
  // In a format, %n writes through an argument, and %m uses errno.
  bool prints_with_side_effect(const Call& call) const {
    if (!includes(program_.functions[call.callee].name, "printf")) return false;
    for (const Value argument : call.arguments) {
      for (const Id place : places_.members(argument)) {
        if (places_[place].kind != Place::text) continue;
        const std::string& text = program_.names[places_[place].key];
        for (std::size_t at = text.find('%'); at < text.size(); at = text.find('%', at + 1)) {
          at = text.find_first_not_of("0123456789$#-+'.* hljztL", at + 1);
          if (at == std::string::npos) break;
          if (text[at] == 'n' || text[at] == 'm') return true;
        }
      }
    }
    return false;
  }

  void call_unseen(const Call& call, Path& path, bool reaches_globals) {
    recorder_.forbid_summary();
    const Function& function = program_.functions[call.callee];
    const bool object = call.op.returns == object_result;
    const Id origin =
        places_.root(Place::heap, -std::int64_t{recorder_.site_of(call.statement)}, !mode_.in_loop);
    if (!mode_.effects_declared) {
      if (reaches_globals) {
        recorder_.trace().calls_unseen = true;
        (mode_.in_time_loop ? trace_.step_calls_unseen : trace_.set_up_calls_unseen) = true;
        memory_.escape_globals(path.state);
      }
      for (const Value argument : call.arguments) memory_.escape(path.state, argument);
      if (object) memory_.escape(path.state, call.result);
      const bool trusts = recorder_.settings().trusts_set_up && !mode_.in_time_loop;
      Ids given;
      for (const Value argument : trusts ? call.arguments : Values())
        append(given, memory_.reach(path.state, argument));
      memory_.clobber(path.state, trusts ? &given : nullptr);
    }
    recorder_.note(path, Access::unseen, call);
    for (std::size_t i = 0; i < call.arguments.size() && !mode_.effects_declared; ++i) {
      if (!call.op.arguments[i].by_value) continue;
      recorder_.record_overrun(
          call, Access::write,
          recorder_.overrun_at(call.arguments[i], std::nullopt, Certainty::possible), path);
    }
    if (starts_with(function.name, "MPI_")) ++recorder_.counts().sync_points;
    // A routine of the user's is taken to loop over the mesh ten times.
    const double loops = function.openfoam_cost.value_or(10);
    const bool heavy = reaches_globals && !mode_.in_long_loop && loops > 0;
    recorder_.spend(path, heavy ? loops * long_loop_trips : 10);
    if (is_one_of(
            function.name,
            "pthread_create thrd_create thread jthread async MPI_Win_create MPI_Win_attach")) {
      requests_.start_thread(call, origin, path);
    }
    if (!object) give_result(call, places_.only(memory_.foreign(origin)), path);
    if (!mode_.effects_declared) flow_.may_throw(path);
  }

  void call_known(const Call& call, const KnownCall& known, Path& path) {
    const auto has = [&](Trait trait) {
      return any_of(known, [&](Effect e) { return e.trait == trait; });
    };
    for (std::size_t i = 0; i < call.arguments.size(); ++i)
      use_argument(call, i, use_of(known, i), path);
    if (program_.functions[call.callee].name == "apio_list_layout" && call.arguments.size() == 4) {
      apio_.add_list_layout(call, path);
    }
    if (program_.functions[call.callee].name == "apio_box_layout" && call.arguments.size() == 8) {
      apio_.add_box_layout(call, path);
    }
    recorder_.note(path, has(uses_errno) ? Access::uses_errno : Access::sets_errno, call);
    // A segment directive promises that its communication may move.
    if (has(does_io) || (has(communicates) && !mode_.effects_declared)) {
      recorder_.note(path, Access::ordered, call);
    }
    if (has(orders_all)) recorder_.note(path, Access::barrier, call);
    if (has(communicates)) ++recorder_.counts().sync_points;
    if (has(communicates) || has(uses_datatypes)) requests_.use_datatypes(call, path);
    const bool moves_arrays =
        use_of(known, 0) == Use::copy_next || use_of(known, 0) == Use::zero || has(communicates);
    if (moves_arrays && !mode_.in_long_loop) recorder_.spend(path, long_loop_trips / 4);
    if (has(closes_streams)) apio_.add_event(path, Node::Kind::close, 0, call.location);

    if (has(returns_new)) {
      give_result(call, recorder_.allocate(call.statement, path), path);
    } else if (has(returns_first) && !call.arguments.empty()) {
      Value found = call.arguments.front();
      const auto further = [&](Id place) { return places_.offset(place, std::nullopt, 1); };
      if (has(or_further)) found = places_.map(found, further);
      if (has(or_null)) found = places_.unite(found, places_.only(Places::null));
      give_result(call, found, path);
    } else if (call.op.returns == pointer_result) {
      const Id own =
          places_.root(Place::heap, -std::int64_t{recorder_.site_of(call.statement)}, false);
      give_result(call, places_.only(places_.first(own)), path);
    }
  }

  void use_argument(const Call& call, std::size_t index, Use use, Path& path) {
    if (use == Use::none) return;
    const Value argument = call.arguments[index];
    const Overrun overrun = recorder_.overrun_of(call, index, path.state);
    const Value whole = overrun.certainty == Certainty::unchecked
                            ? argument
                            : places_.unite(argument, overrun.objects);
    const auto access = [&](Access::Kind kind) {
      recorder_.access(path, kind, argument, call);
      recorder_.record_overrun(call, kind, overrun, path);
    };
    const auto attach = [&](Member member) {
      // A use that is given for all remaining arguments also falls on the request itself.
      const Value request = call.arguments.back();
      if (argument != request) requests_.attach(call, request, member, whole, path);
    };
    switch (use) {
      case Use::read:
        return access(Access::read);
      case Use::async_read:
        access(Access::read);
        return attach(sending_member);
      case Use::persistent_read:
        return attach(persistent_send_member);
      case Use::persistent_write:
        return attach(persistent_receive_member);
      case Use::take_address:
        return requests_.note_address(whole);
      case Use::free:
        recorder_.record_overrun(call, Access::release, overrun, path);
        return recorder_.release(path, argument, call.location);
      default:
        access(Access::write);
    }
    const bool fills = use == Use::write || use == Use::zero || use == Use::async_write;
    if (fills && (call.op.arguments[index].holds_pointers || overrun.known)) {
      const Value unknown = places_.only(places_.first(places_.root(Place::heap, 0, false)));
      for (const Id object : places_.members(whole)) {
        if (!places_[object].is_memory()) continue;
        memory_.overwrite(path.state, places_.array_of(object), use == Use::zero ? 0 : unknown);
      }
    }
    if (use == Use::allocate)
      memory_.store(path.state, argument, recorder_.allocate(call.statement, path));
    if (use == Use::copy_next && index + 1 < call.arguments.size()) copy_bytes(call, index, path);
    if (use == Use::async_write) attach(receiving_member);
    if (use == Use::start) requests_.start(call, index, path);
    if (use == Use::wait || use == Use::test)
      requests_.complete(call, index, use == Use::wait, path);
    if (use == Use::free_request) requests_.abandon(call, index, path);
  }

  // Copies the pointers at the argument after `to` into the memory at `to`.
  void copy_bytes(const Call& call, std::size_t to, Path& path) {
    const Overrun target = recorder_.overrun_of(call, to, path.state);
    const Overrun source = recorder_.overrun_of(call, to + 1, path.state);
    const auto any = [&](Id place) { return places_.element(place); };
    const Value into = places_.map(call.arguments[to], any);
    const Value from = places_.map(call.arguments[to + 1], any);
    bool holds_pointers = call.op.arguments[to].holds_pointers;
    // Pointers may be packed into an array of bytes.
    for (const Id object : places_.members(from)) {
      holds_pointers = holds_pointers || (call.op.arguments[to + 1].holds_pointers &&
                                          memory_.held(path.state, object) != 0);
    }
    if (holds_pointers) memory_.copy(path.state, into, from, weak_copy);
    const auto counts = [&](const Overrun& side) {
      return side.known || (holds_pointers && side.certainty != Certainty::unchecked);
    };
    if (!counts(target) && !counts(source)) return;
    // The copy overruns a member. Any pointer of the source may then land anywhere in the target.
    Value pointers = 0;
    for (const Id object : places_.members(counts(source) ? source.objects : from)) {
      if (!places_[object].is_memory()) continue;
      pointers = places_.unite(pointers, memory_.held(path.state, object));
    }
    for (const Id object : places_.members(counts(target) ? target.objects : into)) {
      memory_.add(path.state, places_.step(object, Place::contents), pointers);
    }
  }

  void give_result(const Call& call, Value value, Path& path) {
    if (call.op.returns == object_result) {
      for (const Id object : places_.members(call.result)) {
        memory_.add(path.state, places_.step(object, Place::contents), value);
      }
    } else if (call.result != 0) {
      memory_.store(path.state, call.result, value);
    }
  }

  ControlFlow& flow_;
  Requests& requests_;
  ApioModel& apio_;
  StandardLibrary standard_{recorder_, flow_, requests_};
};

}  // namespace apio::cc
