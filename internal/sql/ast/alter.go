package ast

// AlterTable is ALTER TABLE, and ALTER VIEW with RENAME, SET OWNER, or SET or
// UNSET TBLPROPERTIES.
type AlterTable struct {
	Source
	Table  TableName
	IsView bool
	// Partition limits SetFileFormat, SetRowFormat, SetLocation, SetCaching,
	// SetProperties and UnsetProperties to some partitions.
	Partition PartitionFilter
	Action    AlterAction
}

// AlterAction is what an ALTER TABLE does.
type AlterAction interface{ alterAction() }

// Rename is RENAME TO.
type Rename struct{ To TableName }

// AddColumns is ADD COLUMN or ADD COLUMNS.
type AddColumns struct {
	IfNotExists bool
	Columns     []ColumnDef
}

// ReplaceColumns is REPLACE COLUMNS.
type ReplaceColumns struct{ Columns []ColumnDef }

// DropColumn is DROP [COLUMN].
type DropColumn struct{ Name Path }

// ChangeColumn is CHANGE [COLUMN] name definition.
type ChangeColumn struct {
	Name   Path
	Column ColumnDef
}

// RenameColumn is RENAME COLUMN name TO new.
type RenameColumn struct {
	Name Path
	To   string
}

// SetColumnComment is ALTER [COLUMN] name SET COMMENT.
type SetColumnComment struct {
	Name    Path
	Comment string
}

// DropNotNull is ALTER [COLUMN] name DROP NOT NULL.
type DropNotNull struct{ Name Path }

// SetColumnDefault is ALTER [COLUMN] name SET DEFAULT or DROP DEFAULT.
type SetColumnDefault struct {
	Name    Path
	Default Expr // nil to drop it
}

// SetColumnStats is SET COLUMN STATS name ('numDVs'='...', ...).
type SetColumnStats struct {
	Name  string
	Stats Properties
}

// NewPartition is one partition of ADD PARTITION.
type NewPartition struct {
	Values   []PartitionValue
	Format   FileFormat
	Location string
	Caching  *Caching
}

// AddPartitions is ADD [IF NOT EXISTS] PARTITION (...) ....
type AddPartitions struct {
	IfNotExists bool
	Partitions  []NewPartition
}

// DropPartitions is DROP [IF EXISTS] PARTITION (...) [PURGE].
type DropPartitions struct {
	IfExists  bool
	Partition PartitionFilter
	Purge     bool
}

// RecoverPartitions is RECOVER PARTITIONS.
type RecoverPartitions struct{}

// SetFileFormat is SET FILEFORMAT.
type SetFileFormat struct{ Format FileFormat }

// SetRowFormat is SET ROW FORMAT.
type SetRowFormat struct{ RowFormat RowFormat }

// SetLocation is SET LOCATION.
type SetLocation struct{ Location string }

// SetCaching is SET CACHED IN or SET UNCACHED.
type SetCaching struct{ Caching Caching }

// SetProperties is SET TBLPROPERTIES or SET SERDEPROPERTIES.
type SetProperties struct {
	SerDe      bool
	Properties Properties
}

// UnsetProperties is UNSET TBLPROPERTIES or UNSET SERDEPROPERTIES.
type UnsetProperties struct {
	SerDe    bool
	IfExists bool
	Keys     []string
}

// SetSortBy is SORT BY (...). An empty list removes the order.
type SetSortBy struct{ SortBy SortBy }

// SetOwner is SET OWNER USER or SET OWNER ROLE.
type SetOwner struct {
	IsRole bool
	Name   string
}

// SetPartitionSpec is SET PARTITION SPEC (...).
type SetPartitionSpec struct{ Spec []PartitionField }

// Execute is EXECUTE procedure(args): rollback, expire_snapshots and the like.
type Execute struct {
	Procedure string
	Args      []Expr
}

// ConvertToIceberg is CONVERT TO ICEBERG [TBLPROPERTIES (...)].
type ConvertToIceberg struct{ Properties Properties }

// CreateRef is CREATE [OR REPLACE] BRANCH or TAG [IF NOT EXISTS] name [AS OF VERSION id].
type CreateRef struct {
	IsTag       bool
	Name        string
	OrReplace   bool
	IfNotExists bool
	Snapshot    *int64 // nil means the current one
}

// DropRef is DROP BRANCH or DROP TAG.
type DropRef struct {
	IsTag    bool
	Name     string
	IfExists bool
}

func (*Rename) alterAction()            {}
func (*AddColumns) alterAction()        {}
func (*ReplaceColumns) alterAction()    {}
func (*DropColumn) alterAction()        {}
func (*ChangeColumn) alterAction()      {}
func (*RenameColumn) alterAction()      {}
func (*SetColumnComment) alterAction()  {}
func (*SetColumnDefault) alterAction()  {}
func (*DropNotNull) alterAction()       {}
func (*SetColumnStats) alterAction()    {}
func (*AddPartitions) alterAction()     {}
func (*DropPartitions) alterAction()    {}
func (*RecoverPartitions) alterAction() {}
func (*SetFileFormat) alterAction()     {}
func (*SetRowFormat) alterAction()      {}
func (*SetLocation) alterAction()       {}
func (*SetCaching) alterAction()        {}
func (*SetProperties) alterAction()     {}
func (*UnsetProperties) alterAction()   {}
func (*SetSortBy) alterAction()         {}
func (*SetOwner) alterAction()          {}
func (*SetPartitionSpec) alterAction()  {}
func (*Execute) alterAction()           {}
func (*ConvertToIceberg) alterAction()  {}
func (*CreateRef) alterAction()         {}
func (*DropRef) alterAction()           {}
