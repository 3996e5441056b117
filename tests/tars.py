"""Tar files, from and to a dictionary of their members."""

import io
import tarfile


def write_tar(path, members, **attributes):
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            for key, value in ({"size": len(content)} | attributes).items():
                setattr(header, key, value)
            archive.addfile(header, io.BytesIO(content))
    return path


def read_tar(path):
    with tarfile.open(path) as archive:
        return {header.name: archive.extractfile(header).read() for header in archive}
