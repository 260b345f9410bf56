// What the harness, which is the same for every design, needs of a design's model.
#pragma once

#include <string_view>

struct Pins {
  // Inputs of the bench.
  bool reset, start, load, stall, save, compare, census;
  // Its outputs, as they were just before the clock's edge.
  bool ready, done, progress;
  // The state before that edge equalled the one that was saved.
  bool same;
};

class VerilatedContext;

void model_create(VerilatedContext* context);

// The bytes that hold every register and memory of the bench and the design.
std::string_view model_state();

// Runs one cycle.
void model_tick(Pins& pins);
