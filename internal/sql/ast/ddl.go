package ast

import "github.com/oribi-sql/oribi/internal/types"

// Property is one 'key'='value' pair.
type Property struct {
	Key, Value string
}

// Properties are pairs in the order written. The last of equal keys wins.
type Properties []Property

// Map returns the pairs as a new map, which is never nil.
func (p Properties) Map() map[string]string {
	m := make(map[string]string, len(p))
	for _, kv := range p {
		m[kv.Key] = kv.Value
	}
	return m
}

// FileFormat is the word after STORED AS, with synonyms folded.
type FileFormat string

// The formats. The empty string means that none was given.
const (
	FormatText         FileFormat = "TEXTFILE"
	FormatParquet      FileFormat = "PARQUET"
	FormatORC          FileFormat = "ORC"
	FormatAvro         FileFormat = "AVRO"
	FormatJSON         FileFormat = "JSONFILE"
	FormatSequenceFile FileFormat = "SEQUENCEFILE"
	FormatRCFile       FileFormat = "RCFILE"
	FormatIceberg      FileFormat = "ICEBERG"
	FormatHudi         FileFormat = "HUDIPARQUET"
	FormatHBase        FileFormat = "HBASE"
)

// ColumnDef declares a column.
type ColumnDef struct {
	Pos
	Parent  Path // of the struct that ADD COLUMN puts it in, if any
	Name    string
	Type    types.Type
	Comment *string
	NotNull bool
	Null    bool // it was declared NULL
	Default Expr // nil if absent
	// IcebergType is set for a type that only Iceberg tables have: timestamptz, time, uuid or fixed[n].
	// Type is then the one that queries see.
	IcebergType string
}

// RowFormat is ROW FORMAT DELIMITED ... or ROW FORMAT SERDE 'class'. A nil
// field was not given; escapes in the strings are already replaced.
type RowFormat struct {
	SerDe                *string
	FieldTerminator      *string
	Escape               *string
	CollectionTerminator *string
	MapKeyTerminator     *string
	LineTerminator       *string
	NullText             *string
}

// SortBy is SORT BY [LEXICAL | ZORDER] (columns).
type SortBy struct {
	ZOrder  bool
	Columns []Ident
}

// Buckets is CLUSTERED BY (Columns) INTO Count BUCKETS.
type Buckets struct {
	Columns []Ident
	Count   int
}

// Caching is CACHED IN 'pool' [WITH REPLICATION = n], or UNCACHED.
type Caching struct {
	Cached      bool
	Pool        string
	Replication int // 0 if absent
}

// PartitionField is one entry of an Iceberg partition spec.
type PartitionField struct {
	Pos
	// Transform is identity, bucket, truncate, year, month, day, hour or void.
	Transform string
	Width     int // the argument of bucket and truncate
	Column    Path
}

// ForeignKey is a FOREIGN KEY constraint, which is never enforced.
type ForeignKey struct {
	Columns       []Ident
	Parent        TableName
	ParentColumns []Ident
}

// LikeFile is LIKE PARQUET 'path' or LIKE ORC 'path'.
type LikeFile struct {
	Format FileFormat
	Path   string
}

// CreateDatabase is CREATE DATABASE or CREATE SCHEMA.
type CreateDatabase struct {
	Source
	Name            string
	IfNotExists     bool
	Comment         string
	Location        string
	ManagedLocation string
	Properties      Properties
}

// AlterDatabase is ALTER DATABASE ... SET OWNER, SET DBPROPERTIES or SET LOCATION.
type AlterDatabase struct {
	Source
	Name       string
	Owner      *SetOwner
	Properties Properties
	Location   string
}

// DropDatabase is DROP DATABASE or DROP SCHEMA.
type DropDatabase struct {
	Source
	Name     string
	IfExists bool
	Cascade  bool
}

// CreateTable is every form of CREATE TABLE. At most one of Columns, LikeTable,
// LikeFile and Query is set; an Avro table may have none.
type CreateTable struct {
	Source
	Table       TableName
	External    bool
	IfNotExists bool

	Columns   []ColumnDef
	LikeTable *TableName
	LikeFile  *LikeFile
	Query     *Query

	PrimaryKey  []Ident
	ForeignKeys []ForeignKey

	PartitionColumns []ColumnDef      // PARTITIONED BY (year INT)
	PartitionNames   []Ident          // PARTITIONED BY (year), with Query
	PartitionSpec    []PartitionField // PARTITIONED BY SPEC (...)

	Buckets         *Buckets
	SortBy          *SortBy
	Comment         *string
	RowFormat       *RowFormat
	SerDeProperties Properties
	Format          FileFormat
	Location        string
	Caching         *Caching
	Properties      Properties
}

// DropTable is DROP TABLE.
type DropTable struct {
	Source
	Table    TableName
	IfExists bool
	Purge    bool
}

// ViewColumn names a column of a view.
type ViewColumn struct {
	Pos
	Name    string
	Comment *string
}

// CreateView is CREATE [OR REPLACE] VIEW.
type CreateView struct {
	Source
	View        TableName
	IfNotExists bool
	OrReplace   bool
	Columns     []ViewColumn
	Comment     *string
	Properties  Properties
	Query       *Query
	QueryText   string // the query as written, to be stored
}

// AlterView is ALTER VIEW ... AS query. Its other forms parse as AlterTable.
type AlterView struct {
	Source
	View      TableName
	Columns   []ViewColumn
	Query     *Query
	QueryText string
}

// DropView is DROP VIEW.
type DropView struct {
	Source
	View     TableName
	IfExists bool
}

// ObjectKind is the kind of catalog object that COMMENT ON names.
type ObjectKind uint8

// The kinds of catalog object.
const (
	DatabaseObject ObjectKind = iota
	TableObject
	ViewObject
	ColumnObject
)

// CommentOn is COMMENT ON ... IS. For a database only Table.Database is set.
type CommentOn struct {
	Source
	Kind    ObjectKind
	Table   TableName
	Column  string
	Comment *string // nil for IS NULL
}

// PartitionFilter is PARTITION (predicate, ...): the partitions for which every
// predicate holds. A nil filter means that there was no clause. The parser turns
// col=NULL into col IS NULL, which is what it means here.
type PartitionFilter []Expr

// ComputeStats is COMPUTE [INCREMENTAL] STATS.
type ComputeStats struct {
	Source
	Table       TableName
	Incremental bool
	Partition   PartitionFilter
	Columns     []Ident // nil means all; empty but not nil means none
	Sample      *Sample
}

// DropStats is DROP [INCREMENTAL] STATS.
type DropStats struct {
	Source
	Table       TableName
	Incremental bool
	Partition   PartitionFilter
}

// Refresh is REFRESH t [PARTITION (...)]....
type Refresh struct {
	Source
	Table      TableName
	Partitions [][]PartitionValue
}

// InvalidateMetadata is INVALIDATE METADATA [t].
type InvalidateMetadata struct {
	Source
	Table *TableName
}
