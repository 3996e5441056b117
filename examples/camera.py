"""Record a camera or a video file with a disc on every frame. Ctrl-C stops a camera.

python examples/camera.py 0 protected.mp4
python examples/camera.py clip.mp4 protected.mp4
"""

import argparse
import contextlib
from pathlib import Path

import cv2

from briarpatch import FrameProtector

parser = argparse.ArgumentParser(description="Record a video with a disc on every frame.")
parser.add_argument("source", help="a camera's number, or a video file")
parser.add_argument("out", type=Path, help="a new .mp4 file")
parser.add_argument("--patch", help="a patch file or name (default: carrier)")
args = parser.parse_args()
if args.out.exists():
    parser.error(f"{args.out}: already exists")

protector = FrameProtector(order="bgr", patch=args.patch)  # OpenCV's frames are BGR
capture = cv2.VideoCapture(int(args.source) if args.source.isdigit() else args.source)
more, frame = capture.read()
if not more:
    parser.error(f"{args.source}: gives no frames")
rate, size = capture.get(cv2.CAP_PROP_FPS) or 30, (frame.shape[1], frame.shape[0])
writer = cv2.VideoWriter(str(args.out), cv2.VideoWriter.fourcc(*"mp4v"), rate, size)
if not writer.isOpened():
    parser.error(f"{args.out}: cannot be written")

with contextlib.suppress(KeyboardInterrupt):
    while more:
        writer.write(protector.protect(frame, in_place=True))
        more, frame = capture.read(frame)
writer.release()
capture.release()
