#pragma once

#include <functional>

#include "kernels/nest/inputs.hpp"

namespace warptune::kernels {

/// A hash of all the bytes, for a key.
std::string hash_of(const Contents& contents);

/// The files that `make` writes into the folder that it is given, by name.
///
/// They are kept under `key` in `$XDG_CACHE_HOME/warptune`, and a later call
/// maps them from there. An entry appears whole or not at all, a damaged one is made again, and
/// the least recently used go once there are 4 GiB. So is one made again that `is_current` rejects.
Contents cached_files(const std::string& key,
                      const std::function<void(const std::filesystem::path&)>& make,
                      const std::function<bool(const Contents&)>& is_current = {});

}  // namespace warptune::kernels
