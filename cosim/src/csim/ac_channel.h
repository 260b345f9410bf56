// Catapult's channel, bounded and concurrent. It has only the calls that block.
#pragma once

#include "runtime.h"

template <class T>
class ac_channel : public allo_sim::Fifo<T> {};
