package briarpatch;

import java.nio.ByteBuffer;

/**
 * Paints a disc on each frame of one camera stream, in place. The buffers must be direct ones.
 * A frame that cannot be protected is left as it was, with an IllegalArgumentException: drop it.
 */
public final class FrameProtector implements AutoCloseable {
  static {
    System.loadLibrary("briarpatch_jni");
  }

  private long handle;

  /** Takes the bytes that {@code briarpatch export --format mobile} wrote. */
  public FrameProtector(byte[] model) {
    handle = open(model);
  }

  /** For CameraX's YUV_420_888. {@code rotation} is its ImageInfo's getRotationDegrees(). */
  public synchronized void protectYuv(
      ByteBuffer y,
      int yRowStride,
      ByteBuffer u,
      ByteBuffer v,
      int uvRowStride,
      int uvPixelStride,
      int width,
      int height,
      int rotation) {
    yuv(opened(), y, yRowStride, u, v, uvRowStride, uvPixelStride, width, height, rotation);
  }

  /** For CameraX's RGBA_8888. */
  public synchronized void protectRgba(
      ByteBuffer pixels, int rowStride, int width, int height, int rotation) {
    rgba(opened(), pixels, rowStride, width, height, rotation);
  }

  /** Draws a new place and new noise: between streams and still photos, never within a stream. */
  public synchronized void restart() {
    restart(opened());
  }

  @Override
  public synchronized void close() {
    close(handle);
    handle = 0;
  }

  private long opened() {
    if (handle == 0) throw new IllegalStateException("the protector is closed");
    return handle;
  }

  private static native long open(byte[] model);

  private static native void yuv(
      long handle,
      ByteBuffer y,
      int yRowStride,
      ByteBuffer u,
      ByteBuffer v,
      int uvRowStride,
      int uvPixelStride,
      int width,
      int height,
      int rotation);

  private static native void rgba(
      long handle, ByteBuffer pixels, int rowStride, int width, int height, int rotation);

  private static native void restart(long handle);

  private static native void close(long handle);
}
