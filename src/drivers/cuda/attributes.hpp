#pragma once

#include <span>

#include "drivers/answer.hpp"

namespace gpuinfo::cuda {

struct AttributeRow {
  const char* group;
  int id;
  const char* name;  ///< Without the CU_DEVICE_ATTRIBUTE_ prefix.
  const char* label;
  Unit unit = Unit::none;
};

std::span<const AttributeRow> attribute_rows();

}  // namespace gpuinfo::cuda
