#pragma once

#include "core/files.hpp"
#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// Waits until no other process of this host holds the card, and holds it while the result lives.
/// The locks are files in `$WARPTUNE_LOCKS`, or else in /tmp.
Descriptor lock_card(const DeviceInfo& device);

}  // namespace warptune::tuner
