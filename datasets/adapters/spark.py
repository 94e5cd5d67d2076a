"""A dataset as a Python data source of Spark 4."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema

from .types import converted, engine_schema

if TYPE_CHECKING:
    from ..dataset import Dataset
    from ..parts import Part

_WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20),
}


def data_frame(
    dataset: Dataset, parts: list[Part], schema: pa.Schema, spark: Any
) -> Any:
    reader = _Reader(dataset, parts, engine_schema(schema, _spark_type))
    columns = from_arrow_schema(reader.schema)
    name = f"recordsmith_{uuid.uuid4().hex}"

    # Spark takes a class, and only text as options. It pickles a local class with its closure.
    class Source(DataSource):  # type: ignore[misc]
        @classmethod
        def name(cls) -> str:
            return name

        def reader(self, schema: Any) -> _Reader:
            return reader

    spark.dataSource.register(Source)
    return spark.read.format(name).schema(columns).load()


def _spark_type(type: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(type):
        return pa.timestamp("us", "UTC")
    if pa.types.is_time(type):
        return pa.string()
    return _WIDER.get(type, type)


class _Reader(DataSourceReader):  # type: ignore[misc]
    def __init__(self, dataset: Dataset, parts: list[Part], schema: pa.Schema) -> None:
        self._dataset, self._parts, self.schema = dataset, parts, schema

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(part) for part in self._parts]

    def read(self, partition: InputPartition | None) -> Iterator[pa.RecordBatch]:
        if partition is not None:  # as for a dataset without files
            for batch in self._dataset.read_part(partition.value, self.schema.names):
                yield converted(batch, self.schema)
