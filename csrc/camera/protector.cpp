// The C interface: a stream, and ONNX Runtime to run its network.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "briarpatch_camera.h"
#include "camera/stream.h"

namespace briarpatch::camera {
namespace {

constexpr const char *kInputs[] = {"view", "noise"}, *kOutputs[] = {"disc"};

thread_local char last_error[1024];

briarpatch_status fail(briarpatch_status status, const char* subject, const char* cause) {
  std::snprintf(last_error, sizeof last_error, "%s: %s", subject, cause);
  return status;
}

// No exception may reach C.
template <class Work>
briarpatch_status guarded(briarpatch_status failure, const char* subject, const Work& work) {
  try {
    work();
    return BRIARPATCH_OK;
  } catch (const std::bad_alloc&) {
    return fail(BRIARPATCH_OUT_OF_MEMORY, subject, "out of memory");
  } catch (const std::exception& error) {
    return fail(failure, subject, error.what());
  }
}

Ort::Env quiet_environment() {
#ifndef _WIN32
  setenv("ORT_DISABLE_TELEMETRY", "1", 0);
#endif
  // ONNX Runtime's C++ classes would crash on a library that is older than their header.
  if (!OrtGetApiBase()->GetApi(ORT_API_VERSION))
    throw std::runtime_error("ONNX Runtime is older than the one that BriarPatch was built for");
  Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "briarpatch");
  environment.DisableTelemetryEvents();
  return environment;
}

Ort::SessionOptions copy_of(const OrtSessionOptions* given) {
  if (given) return Ort::ConstSessionOptions(given).Clone();
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  return options;
}

std::vector<int64_t> shape_of(const Ort::TypeInfo& tensor) {
  return tensor.GetTensorTypeAndShapeInfo().GetShape();
}

Stream stream_for(const Ort::Session& session) {
  const Ort::ModelMetadata metadata = session.GetModelMetadata();
  const Card card([&](const char* key) -> std::string {
    const auto text =
        metadata.LookupCustomMetadataMapAllocated(key, Ort::AllocatorWithDefaultOptions());
    return text ? text.get() : "";
  });
  const bool noisy = session.GetInputCount() > 1;
  return Stream(card, noisy ? size_t(shape_of(session.GetInputTypeInfo(1)).at(1)) : 0,
                int(shape_of(session.GetOutputTypeInfo(0)).at(3)));
}

Ort::Value tensor_over(std::vector<float>& values, const Ort::TypeInfo& declared) {
  const auto shape = shape_of(declared);
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
                                  values.data(), values.size(), shape.data(), shape.size());
}

}  // namespace
}  // namespace briarpatch::camera

using namespace briarpatch::camera;

struct briarpatch_protector {
  // `model` is a path, or bytes and their count.
  template <class... Model>
  explicit briarpatch_protector(const OrtSessionOptions* options, Model... model)
      : session(environment, model..., copy_of(options)),
        stream(stream_for(session)),
        disc(tensor_over(stream.disc, session.GetOutputTypeInfo(0))) {
    inputs.push_back(tensor_over(stream.view, session.GetInputTypeInfo(0)));
    if (!stream.noise.empty())
      inputs.push_back(tensor_over(stream.noise, session.GetInputTypeInfo(1)));
  }

  void make_disc() {
    session.Run(Ort::RunOptions(nullptr), kInputs, inputs.data(), inputs.size(), kOutputs, &disc,
                1);
  }

  Ort::Env environment = quiet_environment();
  Ort::Session session;
  Stream stream;
  Ort::Value disc;
  std::vector<Ort::Value> inputs;
};

size_t briarpatch_pack(briarpatch_frame* frame, uint8_t* buffer) {
  if (!frame || frame->format < BRIARPATCH_NV21 || frame->format > BRIARPATCH_BGR ||
      std::min(frame->width, frame->height) < 1 ||
      std::max(frame->width, frame->height) > kMaxFrameSide)
    return fail(BRIARPATCH_BAD_PHOTO, "the frame", "has no such format or size"), 0;
  const bool is_yuv = frame->format <= BRIARPATCH_I420, is_planar = frame->format == BRIARPATCH_I420;
  const ptrdiff_t row = frame->width * (is_yuv ? 1 : frame->format <= BRIARPATCH_BGRA ? 4 : 3);
  const ptrdiff_t first = row * frame->height;
  if (buffer) {
    frame->planes[0] = buffer;
    frame->planes[1] = is_yuv ? buffer + first : nullptr;
    frame->planes[2] = is_planar ? buffer + first + first / 4 : nullptr;
    frame->strides[0] = row;
    frame->strides[1] = frame->strides[2] = is_planar ? row / 2 : row;
  }
  return size_t(is_yuv ? first + first / 2 : first);
}

briarpatch_status briarpatch_open(const char* path, const OrtSessionOptions* options,
                                  briarpatch_protector** protector) {
  if (protector) *protector = nullptr;
  if (!path || !protector)
    return fail(BRIARPATCH_BAD_ARGUMENT, __func__, "the path and the protector must not be null");
  return guarded(BRIARPATCH_BAD_MODEL, path, [&] {
    *protector = new briarpatch_protector(options, std::filesystem::u8path(path).c_str());
  });
}

briarpatch_status briarpatch_open_bytes(const void* model, size_t size,
                                        const OrtSessionOptions* options,
                                        briarpatch_protector** protector) {
  if (protector) *protector = nullptr;
  if (!model || !protector)
    return fail(BRIARPATCH_BAD_ARGUMENT, __func__, "the model and the protector must not be null");
  return guarded(BRIARPATCH_BAD_MODEL, "the model",
                 [&] { *protector = new briarpatch_protector(options, model, size); });
}

briarpatch_status briarpatch_protect(briarpatch_protector* protector,
                                     const briarpatch_frame* frame) {
  if (!protector || !frame)
    return fail(BRIARPATCH_BAD_ARGUMENT, __func__, "the protector and the frame must not be null");
  if (const auto status = guarded(BRIARPATCH_BAD_PHOTO, "the frame",
                                  [&] { protector->stream.look(Frame(*frame)); }))
    return status;
  return guarded(BRIARPATCH_BAD_MODEL, "the model", [&] {
    protector->make_disc();
    protector->stream.paint(Frame(*frame));
  });
}

briarpatch_status briarpatch_restart(briarpatch_protector* protector) {
  if (!protector) return fail(BRIARPATCH_BAD_ARGUMENT, __func__, "the protector must not be null");
  return guarded(BRIARPATCH_BAD_ARGUMENT, __func__, [&] { protector->stream.restart(); });
}

void briarpatch_close(briarpatch_protector* protector) { delete protector; }

const char* briarpatch_last_error(void) { return last_error; }
