// Package options holds the query options that SET changes.
package options

import "time"

// DefaultBatchSize is the number of rows in a batch unless BATCH_SIZE says otherwise.
const DefaultBatchSize = 4096

// SchemaResolution says how a table's columns are found in a file.
type SchemaResolution uint8

// The ways to find a column. ResolveAuto goes by field id, else by name, and by position in files without real names.
const (
	ResolveAuto SchemaResolution = iota
	ResolveByPosition
	ResolveByName
	ResolveByFieldID
)

// TimestampType is how the Parquet writer stores TIMESTAMP.
type TimestampType uint8

// The values of PARQUET_TIMESTAMP_TYPE.
const (
	Int96Nanos TimestampType = iota
	Int64Millis
	Int64Micros
	Int64Nanos
)

// FilterMode says how far runtime filters travel.
type FilterMode uint8

// The values of RUNTIME_FILTER_MODE.
const (
	FiltersGlobal FilterMode = iota
	FiltersLocal
	FiltersOff
)

// Options are the settings of one query. They are plain comparable data, and travel with its plan.
// Each field is described in the table in definitions.go.
type Options struct {
	// What a query means.
	StrictMode                            bool
	AbortOnError                          bool
	UTF8Mode                              bool
	Timezone                              string // an IANA name; see Location
	UseLocalTZForUnixTimestampConversions bool
	AllowUnsafeCasts                      bool
	ExpandComplexTypes                    bool
	StringifyMapKeys                      bool
	ValuesStmtAvoidLossyCharPadding       bool

	// Files.
	DefaultFileFormat                     string // the word after STORED AS
	ParquetSchemaResolution               SchemaResolution
	ORCSchemaResolution                   SchemaResolution
	ConvertLegacyHiveParquetUTCTimestamps bool
	ParquetTimestampType                  TimestampType
	IcebergBranch                         string // empty for main
	ParquetFileSize                       int64  // 0 leaves it to the writer
	CompressionCodec                      string // lower case, such as "zstd" or "none"; empty leaves it to the writer
	CompressionLevel                      int    // 0 is the codec's default

	// Resources. A limit of 0 means none, except that a ScratchLimit of 0 forbids spilling and -1 means none.
	MemLimit           int64
	ScratchLimit       int64
	MTDop              int // 0 means all cores
	ExecTimeLimit      time.Duration
	QueryTimeout       time.Duration // 0 leaves it to the server
	IdleSessionTimeout time.Duration // 0 leaves it to the server

	// User-defined functions.
	UDFMemLimit             int64
	UDFTimeLimit            time.Duration // 0 means none
	AbortJavaUDFOnException bool
	FallbackDBForFunctions  string

	// The cluster.
	NumNodes           int // 0 means all
	SingleNodeRows     int
	RetryFailedQueries bool
	RequestPool        string

	// Diagnosis.
	BatchSize            int
	DisableDataCache     bool
	CodegenRowsThreshold int
	DisableCodegen       bool
	RuntimeFilterMode    FilterMode
	DisabledRules        string // lower case, separated by commas
	DebugAction          string // lower case
	ExplainLevel         int    // 0 (minimal) to 3 (verbose)
}

// Default returns the options of a session in which nothing was set.
func Default() Options {
	return Options{
		StrictMode:                      true,
		AbortOnError:                    true,
		UTF8Mode:                        true,
		ValuesStmtAvoidLossyCharPadding: true,
		Timezone:                        "UTC",
		DefaultFileFormat:               "TEXTFILE",
		SingleNodeRows:                  1_000_000,
		RetryFailedQueries:              true,
		UDFMemLimit:                     256 << 20,
		UDFTimeLimit:                    30 * time.Second,
		AbortJavaUDFOnException:         true,
		ScratchLimit:                    -1,
		CodegenRowsThreshold:            200000,
		BatchSize:                       DefaultBatchSize,
		ExplainLevel:                    1,
	}
}
