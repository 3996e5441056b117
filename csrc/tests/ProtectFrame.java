import briarpatch.FrameProtector;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** Takes the arguments and streams of export/cpp, and hands a frame over as CameraX would. */
public class ProtectFrame {
  public static void main(String[] words) throws Exception {
    String format = words[1];
    int width = Integer.parseInt(words[2]), height = Integer.parseInt(words[3]);
    int rotation = Integer.parseInt(words[4]), area = width * height;
    byte[] bytes = System.in.readAllBytes();
    ByteBuffer frame = ByteBuffer.allocateDirect(bytes.length).put(bytes);

    FrameProtector protector = new FrameProtector(Files.readAllBytes(Path.of(words[0])));
    refused(() -> new FrameProtector(new byte[9]), "the model");
    refused(() -> protector.protectRgba(ByteBuffer.allocate(area), 4, 1, 1, 0), "not direct");
    refused(() -> protector.protectRgba(frame, 4 * width, width, 9 * height, 0), "too small");
    refused(() -> protector.protectRgba(frame, 64, 16, 16, 0), "the disc needs");
    protector.restart();
    if (format.equals("rgba")) {
      protector.protectRgba(frame, 4 * width, width, height, rotation);
    } else {
      int step = format.equals("i420") ? 1 : 2, length = step == 1 ? area / 4 : area / 2 - 1;
      ByteBuffer first = frame.slice(area, length);
      ByteBuffer second = frame.slice(area + (step == 1 ? length : 1), length);
      boolean vFirst = format.equals("nv21");
      ByteBuffer u = vFirst ? second : first, v = vFirst ? first : second;
      protector.protectYuv(frame, width, u, v, width * step / 2, step, width, height, rotation);
    }
    protector.close();
    refused(protector::restart, "closed");
    frame.get(0, bytes);
    System.out.write(bytes);
    System.out.flush();
  }

  static void refused(Runnable call, String cause) {
    try {
      call.run();
    } catch (IllegalArgumentException | IllegalStateException error) {
      if (error.getMessage().contains(cause)) return;
      throw error;
    }
    throw new AssertionError("not refused: " + cause);
  }
}
