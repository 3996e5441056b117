// The native half of briarpatch.FrameProtector.
#include <jni.h>

#include "briarpatch_camera.h"

namespace {

briarpatch_protector* protector_at(jlong handle) {
  return reinterpret_cast<briarpatch_protector*>(handle);
}

void refuse(JNIEnv* java, const char* cause) {
  java->ThrowNew(java->FindClass("java/lang/IllegalArgumentException"), cause);
}

void check(JNIEnv* java, briarpatch_status status) {
  if (status != BRIARPATCH_OK) refuse(java, briarpatch_last_error());
}

// Null unless the buffer is direct and holds all the rows. Android leaves the last one unpadded.
uint8_t* plane(JNIEnv* java, jobject buffer, jlong stride, jlong rows, jlong row_bytes) {
  if (!buffer || stride < row_bytes) return nullptr;
  if (java->GetDirectBufferCapacity(buffer) < stride * (rows - 1) + row_bytes) return nullptr;
  return static_cast<uint8_t*>(java->GetDirectBufferAddress(buffer));
}

constexpr char kBadBuffer[] = "the frame: a buffer is not direct, or too small for its rows";

}  // namespace

extern "C" {

JNIEXPORT jlong JNICALL Java_briarpatch_FrameProtector_open(JNIEnv* java, jclass,
                                                            jbyteArray model) {
  if (!model) return refuse(java, "the model must not be null"), 0;
  jbyte* bytes = java->GetByteArrayElements(model, nullptr);
  if (!bytes) return 0;
  briarpatch_protector* protector;
  const auto status = briarpatch_open_bytes(bytes, java->GetArrayLength(model), nullptr, &protector);
  java->ReleaseByteArrayElements(model, bytes, JNI_ABORT);
  check(java, status);
  return reinterpret_cast<jlong>(protector);
}

JNIEXPORT void JNICALL Java_briarpatch_FrameProtector_yuv(JNIEnv* java, jclass, jlong handle,
                                                          jobject y, jint y_stride, jobject u,
                                                          jobject v, jint uv_stride, jint step,
                                                          jint width, jint height, jint rotation) {
  const jlong chroma_bytes = jlong(width / 2 - 1) * step + 1;
  uint8_t *luma = plane(java, y, y_stride, height, width),
          *blue = plane(java, u, uv_stride, height / 2, chroma_bytes),
          *red = plane(java, v, uv_stride, height / 2, chroma_bytes);
  if (!luma || !blue || !red) return refuse(java, kBadBuffer);
  // YUV_420_888 does not name its layout, but its planes' addresses tell it.
  if (step != 1 && !(step == 2 && (red == blue + 1 || blue == red + 1)))
    return refuse(java, "the frame: its U and V are neither planes nor interleaved");
  const int format = step == 1 ? BRIARPATCH_I420 : blue < red ? BRIARPATCH_NV12 : BRIARPATCH_NV21;
  const briarpatch_frame frame{format,
                               width,
                               height,
                               {luma, format == BRIARPATCH_NV21 ? red : blue, red},
                               {y_stride, uv_stride, uv_stride},
                               rotation,
                               BRIARPATCH_BT601_FULL};
  check(java, briarpatch_protect(protector_at(handle), &frame));
}

JNIEXPORT void JNICALL Java_briarpatch_FrameProtector_rgba(JNIEnv* java, jclass, jlong handle,
                                                           jobject pixels, jint stride, jint width,
                                                           jint height, jint rotation) {
  uint8_t* bytes = plane(java, pixels, stride, height, jlong(4) * width);
  if (!bytes) return refuse(java, kBadBuffer);
  const briarpatch_frame frame{BRIARPATCH_RGBA, width, height, {bytes}, {stride}, rotation, 0};
  check(java, briarpatch_protect(protector_at(handle), &frame));
}

JNIEXPORT void JNICALL Java_briarpatch_FrameProtector_restart(JNIEnv* java, jclass, jlong handle) {
  check(java, briarpatch_restart(protector_at(handle)));
}

JNIEXPORT void JNICALL Java_briarpatch_FrameProtector_close(JNIEnv*, jclass, jlong handle) {
  briarpatch_close(protector_at(handle));
}

}  // extern "C"
