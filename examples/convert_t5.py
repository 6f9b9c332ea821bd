"""Converts t5-small for CTranslate2, so that its attention is that of the layer that aligns best.

python examples/convert_t5.py t5
"""

import sys
from typing import Any

import numpy
from ctranslate2.converters import TransformersConverter


class Converter(TransformersConverter):  # type: ignore[misc]
    def _load(self) -> Any:
        spec = super()._load()
        spec.decoder.alignment_layer, spec.decoder.alignment_heads = numpy.int16(3), numpy.int16(8)
        return spec


Converter("google-t5/t5-small").convert(sys.argv[1], quantization="int8")
