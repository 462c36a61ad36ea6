#pragma once

#include "drivers/answer.hpp"
#include "drivers/opencl/api.hpp"

namespace gpuinfo::opencl {

// Queries that older Khronos headers lack.
constexpr cl_uint kPciBusNv = 0x4008, kPciSlotNv = 0x4009, kPciDomainNv = 0x400A;

/// The specification gives this bit a meaning for single precision alone.
constexpr uint64_t kOnlyForSingle = CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;

/// How the bytes of a reply are to be read.
enum class Shape {
  text,
  words,
  names,
  number,
  numbers32,
  numbers64,
  flags,
  choice,
  choices32,
  choices64,
  version,
  versioned_names,
  uuid,
  hex_bytes,
  pci_khr,
  pci_amd,
  dot_product,
  queue_families
};

struct Layout {
  Layout(Shape how, Constants known = {}, uint64_t meaningless = 0)
      : shape(how), constants(known), meaningless_bits(meaningless) {}
  Layout(Unit in, Shape how = Shape::number) : shape(how), unit(in) {}

  Shape shape;
  Unit unit = Unit::none;
  Constants constants;
  uint64_t meaningless_bits = 0;
};

struct PropertyRow {
  cl_uint id;
  const char* name;
  const char* label;
  Layout layout;
  const char* condition = "1.0";  ///< See Support::meets.
};

struct PropertyGroup {
  const char* title;
  std::vector<PropertyRow> rows;
};

std::vector<PropertyGroup> platform_properties();

std::vector<PropertyGroup> device_properties();
std::vector<PropertyGroup> vendor_device_properties();

Answer decode(const Reply& reply, const Layout& layout);

/// The formats of 2D images that kernels can read and can write. Needs a context.
Properties image_formats(const Driver& driver, cl_device_id device, const StageSink& stage);

}  // namespace gpuinfo::opencl

#define GPUINFO_NAMED(constant) constant, #constant
