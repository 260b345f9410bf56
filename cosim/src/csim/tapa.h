// As much of TAPA as allo-sim prints: tasks, memory maps, and streams that block.
#pragma once

#include "runtime.h"

namespace tapa {

template <class T>
class istream : protected virtual allo_sim::Fifo<T> {
 public:
  using allo_sim::Fifo<T>::read;
};

template <class T>
class ostream : protected virtual allo_sim::Fifo<T> {
 public:
  using allo_sim::Fifo<T>::write;
};

template <class T, int Depth>
class stream : public istream<T>, public ostream<T> {
 public:
  explicit stream(const char *) {}
  using allo_sim::Fifo<T>::open;
};

template <class T>
class mmap {
 public:
  mmap(T *elements, size_t) : elements(elements) {}
  T &operator[](size_t place) const { return elements[place]; }

 private:
  T *elements;
};

// Its tasks run together, and it ends when they all have.
class task {
 public:
  ~task() { allo_sim::join(); }

  // Says which unit the next task is. With none, that task is the top's own work.
  task &unit(int number) { return next = number, *this; }

  template <class Function, class... Arguments>
  task &invoke(Function *function, Arguments &...arguments) {
    if (next == 0) return function(arguments...), *this;
    allo_sim::start(next, [function, &arguments...] { function(arguments...); });
    return *this;
  }

 private:
  int next = 0;
};

}  // namespace tapa
