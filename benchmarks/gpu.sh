#!/usr/bin/env bash
# Builds the extension, then runs the GPU tests and benchmarks. It needs only torch (with NumPy),
# pybind11 and nvcc: no CMake, network or data set, and it installs nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

gpu=$("$python" -c '
import sys, torch
if not torch.cuda.is_available():
    sys.exit("PyTorch sees no GPU")
print("%d%d" % torch.cuda.get_device_capability(), torch.cuda.get_device_name())')
echo "Building for ${gpu#* }"

# A package of the operators alone, since the rest of BriarPatch has more dependencies.
mkdir "$work/briarpatch"
cp -r core/ops core/errors.py "$work/briarpatch"
touch "$work/briarpatch/__init__.py"
read -ra includes <<<"$("$python" -m pybind11 --includes)"
nvcc -std=c++17 -O3 -DNDEBUG -DBRIARPATCH_HAS_CUDA=1 -arch="sm_${gpu%% *}" -shared \
  -Xcompiler -fPIC,-fvisibility=hidden,-fno-math-errno,-fno-trapping-math,-fopenmp-simd \
  -I csrc -I csrc/include "${includes[@]}" csrc/bindings.cpp csrc/cpu/*.cpp csrc/cuda/launch.cu \
  csrc/camera/{card,frame,painter,stream,viewer}.cpp \
  -o "$work/briarpatch/_native.so"

export PYTHONPATH=$work${PYTHONPATH:+:$PYTHONPATH}
"$python" -m unittest discover --verbose -s tests/ops -p test_gpu.py
"$python" benchmarks/operators.py --device cuda "$@"
