#pragma once

#include "core/json.hpp"
#include "tuner/run/tune.hpp"

namespace warptune::tuner {

Json result_json(const TuneResult& result);
std::string result_text(const TuneResult& result);

}  // namespace warptune::tuner
