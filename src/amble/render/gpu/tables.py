"""Images on the device, and long arrays that are kept in images."""

from amble.render.gpu.device import Gpu, RenderError

TABLE_WIDTH = 8192  # as in table.wgsl
ENTRY_BYTES = 16

_TEXEL_BYTES = {
    "rgba32uint": 16,
    "rg32uint": 8,
    "rgba16float": 8,
    "rgba16uint": 8,
    "r32uint": 4,
    "rgba8unorm": 4,
    "depth32float": 4,
}


class Image:
    """A texture that kernels read and write, and that the fixed pipeline draws to if `drawn`."""

    def __init__(
        self, gpu: Gpu, size: tuple[int, ...], format: str, *, drawn: bool = False
    ) -> None:
        self.size, self.format, self.texel_bytes = size, format, _TEXEL_BYTES[format]
        usage = "RENDER_ATTACHMENT"
        if not format.startswith("depth"):
            usage = "TEXTURE_BINDING|COPY_DST|COPY_SRC" + f"|{usage}" * drawn
            # OpenGL's kernels cannot write two channels, so there such an image is only drawn to.
            if format != "rg32uint" or gpu.backend != "OpenGL":
                usage += "|STORAGE_BINDING"
        self.texture = gpu.device.create_texture(
            size=(*size, 1)[:3], dimension=f"{len(size)}d", format=format, usage=usage
        )
        self.view = self.texture.create_view()


class Table(Image):
    """Room for `length` entries of four 32-bit words each, laid out in the rows of an image.

    A software adapter reads that ten times as fast as a buffer, and no binding limit applies.
    """

    def __init__(self, gpu: Gpu, length: int, what: str) -> None:
        most = longest_table(gpu)
        if length > most:
            raise RenderError(
                f"{what} take {length * ENTRY_BYTES >> 20} MiB, and {gpu.name} holds at most "
                f"{most * ENTRY_BYTES >> 20} MiB in one piece; split them up"
            )
        gpu.check_memory(length * ENTRY_BYTES, what)
        height = max(1, -(-length // TABLE_WIDTH))
        super().__init__(gpu, (TABLE_WIDTH, height), "rgba32uint")
        self.length = height * TABLE_WIDTH


def longest_table(gpu: Gpu) -> int:
    """The most entries that one table can have."""
    return min(gpu.max_image * TABLE_WIDTH, gpu.max_texture_bytes // ENTRY_BYTES)


def table_for(gpu: Gpu, kept: Table | None, length: int, what: str) -> Table:
    """`kept` if it suits `length` entries, and otherwise a new table with a little room to grow."""
    if kept is not None and length <= kept.length <= 4 * length + 64 * TABLE_WIDTH:
        return kept
    return Table(gpu, max(length, min(length + length // 16, longest_table(gpu))), what)


def groups_over(count: int) -> tuple[int, int]:
    """Workgroups of 64, for `count` threads that are numbered as a table's entries are."""
    return -(-min(count, TABLE_WIDTH) // 64), -(-count // TABLE_WIDTH)
