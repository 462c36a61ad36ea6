// A libcuda that lists GPUs and runs nothing. attributeN=VALUE sets an attribute.
#include "fakes/fake_gpus.hpp"

namespace {

std::vector<fake::Gpu> visible() {
  const long instances = fake::number("mig", -1);
  std::vector<fake::Gpu> gpus = fake::whole_gpus();
  if (instances >= 0) std::erase_if(gpus, [](const fake::Gpu& gpu) { return gpu.number == 0; });
  if (instances > 0) gpus.insert(gpus.begin(), {0, 0});
  return gpus;
}

[[gnu::constructor]] void on_load() { fake::enter("dlopen"); }

}  // namespace

extern "C" {

int cuInit(unsigned) {
  const int error = fake::enter("cuInit");
  return error == 0 && visible().empty() ? 100 : error;
}
int cuDriverGetVersion(int* version) { return *version = 12040, 0; }
int cuDeviceGetCount(int* count) {
  return *count = static_cast<int>(visible().size()), fake::enter("cuDeviceGetCount");
}
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, fake::enter("cuDeviceGet"); }
int cuDeviceTotalMem_v2(size_t* bytes, int) {
  return *bytes = fake::number("memory", 16L << 30), 0;
}
int cuDeviceCanAccessPeer(int* can, int one, int other) { return *can = one / 2 == other / 2, 0; }
int cuCtxCreate_v2(void**, unsigned, int) {
  return static_cast<int>(fake::number("cuCtxCreate_v2", 999));
}

int cuDeviceGetName(char* name, int room, int) {
  fake::copy_text(fake::text("name", "Fake GPU"), name, room);
  return fake::enter("cuDeviceGetName");
}

int cuDeviceGetUuid(unsigned char* uuid, int device) {
  std::ranges::copy(fake::Gpu{visible().at(device).number}.uuid(), uuid);
  return fake::enter("cuDeviceGetUuid");
}

int cuDeviceGetUuid_v2(unsigned char* uuid, int device) {
  if (const int error = fake::enter("cuDeviceGetUuid")) return error;
  std::ranges::copy(visible().at(device).uuid(), uuid);
  return 0;
}

int cuDeviceGetAttribute(int* value, int which, int device) {
  const std::map<int, long> known = {
      {16, 80}, {17, 0}, {33, visible().at(device).bus()}, {34, 0}, {50, 0}, {75, 8}, {76, 0}};
  *value = static_cast<int>(fake::number("attribute" + std::to_string(which),
                                         known.contains(which) ? known.at(which) : -1));
  return *value < 0 ? 1 : fake::enter("cuDeviceGetAttribute");
}

}  // extern "C"
