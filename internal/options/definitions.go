package options

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A definition ties an option's name to its field. What get returns, set accepts.
type definition struct {
	name, doc string
	advanced  bool
	accessor
}

type accessor struct {
	get func(*Options) string
	set func(*Options, string) error
}

var resolutions = []string{"AUTO", "POSITION", "NAME", "FIELD_ID"}

var definitions = []definition{
	{"STRICT_MODE", "Fail on overflow and on casts that lose the value. False wraps, cuts or gives NULL.", false,
		boolean(func(o *Options) *bool { return &o.StrictMode })},
	{"ABORT_ON_ERROR", "Fail on a bad field or row in a file. False gives NULL or skips it.", false,
		boolean(func(o *Options) *bool { return &o.AbortOnError })},
	{"UTF8_MODE", "String functions count characters. False counts bytes.", false,
		boolean(func(o *Options) *bool { return &o.UTF8Mode })},
	{"TIMEZONE", "The zone of now() and of conversions from UTC, such as Europe/Paris.", false,
		accessor{func(o *Options) string { return o.Timezone }, setTimezone}},
	{"USE_LOCAL_TZ_FOR_UNIX_TIMESTAMP_CONVERSIONS", "Convert between TIMESTAMP and Unix time in TIMEZONE, not UTC.", true,
		boolean(func(o *Options) *bool { return &o.UseLocalTZForUnixTimestampConversions })},
	{"ALLOW_UNSAFE_CASTS", "Cast constants implicitly between strings and numbers in INSERT and set operations.", true,
		boolean(func(o *Options) *bool { return &o.AllowUnsafeCasts })},
	{"EXPAND_COMPLEX_TYPES", "SELECT * includes ARRAY, MAP and STRUCT columns.", false,
		boolean(func(o *Options) *bool { return &o.ExpandComplexTypes })},
	{"STRINGIFY_MAP_KEYS", "Quote every MAP key in results, so that they are valid JSON.", true,
		boolean(func(o *Options) *bool { return &o.StringifyMapKeys })},
	{"VALUES_STMT_AVOID_LOSSY_CHAR_PADDING", "CHAR values of different lengths in VALUES become VARCHAR, unpadded.", true,
		boolean(func(o *Options) *bool { return &o.ValuesStmtAvoidLossyCharPadding })},
	{"DECIMAL_V2", "Always true: the legacy decimal rules are not offered.", true,
		accessor{func(*Options) string { return "true" }, setDecimalV2}},

	{"DEFAULT_FILE_FORMAT", "The format of a table created without STORED AS.", false,
		accessor{func(o *Options) string { return o.DefaultFileFormat }, setFileFormat}},
	{"PARQUET_FALLBACK_SCHEMA_RESOLUTION", "How Parquet columns are found: AUTO, POSITION, NAME or FIELD_ID.", false,
		enum(func(o *Options) *SchemaResolution { return &o.ParquetSchemaResolution }, resolutions, "POSITION", "NAME", "FIELD_ID")},
	{"ORC_SCHEMA_RESOLUTION", "How ORC columns are found: AUTO, POSITION, NAME or FIELD_ID.", false,
		enum(func(o *Options) *SchemaResolution { return &o.ORCSchemaResolution }, resolutions, "POSITION", "NAME", "FIELD_ID")},
	{"CONVERT_LEGACY_HIVE_PARQUET_UTC_TIMESTAMPS", "Shift INT96 timestamps written by Hive from UTC to TIMEZONE.", true,
		boolean(func(o *Options) *bool { return &o.ConvertLegacyHiveParquetUTCTimestamps })},
	{"PARQUET_TIMESTAMP_TYPE", "How timestamps are written: INT96_NANOS, INT64_MILLIS, INT64_MICROS or INT64_NANOS.", true,
		enum(func(o *Options) *TimestampType { return &o.ParquetTimestampType },
			[]string{"INT96_NANOS", "INT64_MILLIS", "INT64_MICROS", "INT64_NANOS"})},
	{"ICEBERG_BRANCH", "The branch of Iceberg tables that statements read and change. Empty means main.", false,
		accessor{func(o *Options) string { return o.IcebergBranch }, func(o *Options, name string) error { o.IcebergBranch = name; return nil }}},
	{"PARQUET_FILE_SIZE", "The size at which a write starts another Parquet file. 0 means 256 MB.", false,
		size(func(o *Options) *int64 { return &o.ParquetFileSize }, 0)},
	{"COMPRESSION_CODEC", "The codec of written Parquet files: SNAPPY if empty, or NONE, GZIP, ZSTD, ZSTD:level, LZ4.", false,
		accessor{getCodec, setCodec}},

	{"MEM_LIMIT", "The memory that a query may use, such as 2g. 0 means the process's limit.", false,
		size(func(o *Options) *int64 { return &o.MemLimit }, 0)},
	{"SCRATCH_LIMIT", "The disk space that a query may spill to. -1 means no limit, and 0 forbids spilling.", false,
		size(func(o *Options) *int64 { return &o.ScratchLimit }, -1)},
	{"MT_DOP", "The cores that a query may use. 0 means all.", false,
		integer(func(o *Options) *int { return &o.MTDop }, 1024, 0)},
	{"EXEC_TIME_LIMIT_S", "Cancel a query after this many seconds. 0 means never.", false,
		seconds(func(o *Options) *time.Duration { return &o.ExecTimeLimit })},
	{"QUERY_TIMEOUT_S", "Close a query that its client has left alone for this many seconds. 0 means the server's setting.", false,
		seconds(func(o *Options) *time.Duration { return &o.QueryTimeout })},
	{"IDLE_SESSION_TIMEOUT", "Close a session after this many idle seconds. 0 means the server's setting.", false,
		seconds(func(o *Options) *time.Duration { return &o.IdleSessionTimeout })},

	{"UDF_MEM_LIMIT", "The memory of each instance of a WebAssembly module, and the heap of each Java process. 0 means 4 GB.", false,
		size(func(o *Options) *int64 { return &o.UDFMemLimit }, 0)},
	{"UDF_TIME_LIMIT_S", "Fail a query whose user-defined function takes this many seconds for one batch. 0 means never.", false,
		seconds(func(o *Options) *time.Duration { return &o.UDFTimeLimit })},
	{"ABORT_JAVA_UDF_ON_EXCEPTION", "Fail when a Java function throws an exception. False gives NULL.", true,
		boolean(func(o *Options) *bool { return &o.AbortJavaUDFOnException })},

	{"FALLBACK_DB_FOR_FUNCTIONS", "The database in which to look for a function that the current one lacks.", true,
		word(func(o *Options) *string { return &o.FallbackDBForFunctions })},
	{"NUM_NODES", "1 keeps a query on its coordinator. 0 means all nodes.", true,
		integer(func(o *Options) *int { return &o.NumNodes }, 1, 0)},
	{"EXEC_SINGLE_NODE_ROWS_THRESHOLD", "A query that reads fewer rows stays on its coordinator.", true,
		integer(func(o *Options) *int { return &o.SingleNodeRows }, math.MaxInt32, 0)},
	{"RETRY_FAILED_QUERIES", "Start a query again on the other nodes when one is lost.", false,
		boolean(func(o *Options) *bool { return &o.RetryFailedQueries })},
	{"REQUEST_POOL", "The admission pool that a query runs in. Empty means the default pool.", false,
		word(func(o *Options) *string { return &o.RequestPool })},

	{"EXPLAIN_LEVEL", "How much EXPLAIN shows: MINIMAL, STANDARD, EXTENDED or VERBOSE.", false,
		enum(func(o *Options) *int { return &o.ExplainLevel }, []string{"MINIMAL", "STANDARD", "EXTENDED", "VERBOSE"})},
	{"BATCH_SIZE", "Rows in a batch. 0 means the default.", true,
		integer(func(o *Options) *int { return &o.BatchSize }, 65536, DefaultBatchSize)},
	{"DISABLE_DATA_CACHE", "Read from files, past the cache of decoded columns.", true,
		boolean(func(o *Options) *bool { return &o.DisableDataCache })},
	{"DISABLE_CODEGEN", "Run expressions and aggregates without generated code.", true,
		boolean(func(o *Options) *bool { return &o.DisableCodegen })},
	{"DISABLE_CODEGEN_ROWS_THRESHOLD", "Rows that a worker computes before it generates code. 0 generates it wherever that is possible.", true,
		integer(func(o *Options) *int { return &o.CodegenRowsThreshold }, 1<<30, 0)},
	{"RUNTIME_FILTER_MODE", "Whether joins send filters to scans: GLOBAL, LOCAL or OFF.", true,
		enum(func(o *Options) *FilterMode { return &o.RuntimeFilterMode }, []string{"GLOBAL", "LOCAL", "OFF"}, "OFF", "LOCAL", "GLOBAL")},
	{"DISABLED_RULES", "Optimizer rules to skip, separated by commas, or ALL.", true,
		word(func(o *Options) *string { return &o.DisabledRules })},
	{"DEBUG_ACTION", "For tests: SPILL makes every operator spill, and FAIL:N, alone or after it, fails the Nth allocation, read, scratch write or batch. CANCEL:N cancels there.", true,
		word(func(o *Options) *string { return &o.DebugAction })},
}

// ignored lists Impala's options that tune machinery Oribi does not have.
var ignored = strings.Fields(`
	ABORT_ON_DEFAULT_LIMIT_EXCEEDED AGG_MEM_CORRELATION_FACTOR ALLOW_ERASURE_CODED_FILES ALLOW_UNSUPPORTED_FORMATS
	ANALYTIC_RANK_PUSHDOWN_THRESHOLD APPX_COUNT_DISTINCT ASYNC_CODEGEN BROADCAST_BYTES_LIMIT
	BROADCAST_TO_PARTITION_FACTOR BUFFER_POOL_LIMIT CLEAN_DBCP_DS_CACHE CLIENT_IDENTIFIER CODEGEN_CACHE_MODE
	CODEGEN_OPT_LEVEL COMPUTE_COLUMN_MINMAX_STATS COMPUTE_PROCESSING_COST COMPUTE_STATS_MIN_SAMPLE_SIZE
	CONVERT_KUDU_UTC_TIMESTAMPS CPU_LIMIT_S DEFAULT_HINTS_INSERT_STATEMENT DEFAULT_JOIN_DISTRIBUTION_MODE
	DEFAULT_NDV_SCALE DEFAULT_ORDER_BY_LIMIT DEFAULT_SPILLABLE_BUFFER_SIZE DEFAULT_TRANSACTIONAL_TYPE
	DELETE_STATS_IN_TRUNCATE DISABLE_CACHED_READS DISABLE_CODEGEN_CACHE DISABLE_HBASE_NUM_ROWS_ESTIMATE
	DISABLE_HDFS_NUM_ROWS_ESTIMATE DISABLE_KUDU_LOCAL_TIMESTAMP_BLOOM_FILTER DISABLE_OPTIMIZED_ICEBERG_V2_READ
	DISABLE_OPTIMIZED_JSON_COUNT_STAR DISABLE_OUTERMOST_TOPN DISABLE_ROW_RUNTIME_FILTERING
	DISABLE_STREAMING_PREAGGREGATIONS DISABLE_UNSAFE_SPILLS ENABLE_ASYNC_DDL_EXECUTION ENABLE_ASYNC_LOAD_DATA_EXECUTION
	ENABLE_CNF_REWRITES ENABLE_DISTINCT_SEMI_JOIN_OPTIMIZATION ENABLE_EXPR_REWRITES ENABLE_KUDU_TRANSACTION
	ENABLE_OUTER_JOIN_TO_INNER_TRANSFORMATION ENABLE_REPLAN ENABLE_TRIVIAL_QUERY_FOR_ADMISSION ENABLE_TUPLE_CACHE
	ENABLED_RUNTIME_FILTER_TYPES ESTIMATE_DUPLICATE_IN_PREAGG FETCH_ROWS_TIMEOUT_MS HBASE_CACHE_BLOCKS HBASE_CACHING
	HDFS_SCANNER_NON_RESERVED_BYTES ICEBERG_DISABLE_COUNT_STAR_OPTIMIZATION ICEBERG_PREDICATE_PUSHDOWN_SUBSETTING
	JOIN_ROWS_PRODUCED_LIMIT JOIN_SELECTIVITY_CORRELATION_FACTOR KUDU_READ_MODE KUDU_REPLICA_SELECTION
	KUDU_SNAPSHOT_READ_TIMESTAMP_MICROS KUDU_TABLE_RESERVE_SECONDS LARGE_AGG_MEM_THRESHOLD LOCK_MAX_WAIT_TIME_S
	LONG_POLLING_TIME_MS MAX_CNF_EXPRS MAX_ERRORS MAX_FRAGMENT_INSTANCES_PER_NODE MAX_FS_WRITERS MAX_IO_BUFFERS
	MAX_MEM_ESTIMATE_FOR_ADMISSION MAX_NUM_FILTERS_AGGREGATED_PER_HOST MAX_NUM_RUNTIME_FILTERS MAX_RESULT_SPOOLING_MEM
	MAX_ROW_SIZE MAX_SCAN_RANGE_LENGTH MAX_SORT_RUN_SIZE MAX_SPILLED_RESULT_SPOOLING_MEM MAX_STATEMENT_LENGTH_BYTES
	MEM_LIMIT_COORDINATORS MEM_LIMIT_EXECUTORS MIN_SPILLABLE_BUFFER_SIZE MINMAX_FILTER_FAST_CODE_PATH
	MINMAX_FILTER_PARTITION_COLUMNS MINMAX_FILTER_SORTED_COLUMNS MINMAX_FILTER_THRESHOLD MINMAX_FILTERING_LEVEL
	NUM_REMOTE_EXECUTOR_CANDIDATES NUM_ROWS_PRODUCED_LIMIT NUM_SCANNER_THREADS NUM_THREADS_FOR_TABLE_MIGRATION
	OPTIMIZE_PARTITION_KEY_SCANS OPTIMIZE_SIMPLE_LIMIT ORC_ASYNC_READ ORC_READ_STATISTICS PARQUET_ANNOTATE_STRINGS_UTF8
	PARQUET_ARRAY_RESOLUTION PARQUET_BLOOM_FILTER_WRITE PARQUET_BLOOM_FILTERING PARQUET_DICTIONARY_FILTERING
	PARQUET_DICTIONARY_RUNTIME_FILTER_ENTRY_LIMIT PARQUET_LATE_MATERIALIZATION_THRESHOLD PARQUET_OBJECT_STORE_SPLIT_SIZE
	PARQUET_PAGE_ROW_COUNT_LIMIT PARQUET_READ_PAGE_INDEX PARQUET_READ_STATISTICS PARQUET_WRITE_PAGE_INDEX
	PREAGG_BYTES_LIMIT PREFETCH_MODE PROCESSING_COST_MIN_THREADS QUERY_CPU_COUNT_DIVISOR REFRESH_UPDATED_HMS_PARTITIONS
	REPLICA_PREFERENCE REPORT_SKEW_LIMIT RESERVATION_REQUEST_TIMEOUT RESOURCE_TRACE_RATIO RUNTIME_BLOOM_FILTER_SIZE
	RUNTIME_FILTER_CARDINALITY_REDUCTION_SCALE RUNTIME_FILTER_ERROR_RATE RUNTIME_FILTER_IDS_TO_SKIP
	RUNTIME_FILTER_MAX_SIZE RUNTIME_FILTER_MIN_SIZE RUNTIME_FILTER_WAIT_TIME_MS RUNTIME_IN_LIST_FILTER_ENTRY_LIMIT
	S3_SKIP_INSERT_STAGING SCAN_BYTES_LIMIT SCHEDULE_RANDOM_REPLICA SEQ_COMPRESSION_MODE SHOW_COLUMN_MINMAX_STATS
	SHUFFLE_DISTINCT_EXPRS SLOT_COUNT_STRATEGY SORT_RUN_BYTES_LIMIT SPOOL_ALL_RESULTS_FOR_RETRIES SPOOL_QUERY_RESULTS
	STATEMENT_EXPRESSION_LIMIT SUPPORT_START_OVER SYNC_DDL SYNC_HMS_EVENTS_STRICT_MODE SYNC_HMS_EVENTS_WAIT_TIME_S
	TARGETED_KUDU_SCAN_RANGE_LENGTH TEST_REPLAN THREAD_RESERVATION_AGGREGATE_LIMIT THREAD_RESERVATION_LIMIT
	TOPN_BYTES_LIMIT USE_DOP_FOR_COSTING USE_LEGACY_HIVE_TIMESTAMP_CONVERSION V_CPU_CORES WRITE_KUDU_UTC_TIMESTAMPS`)

func setTimezone(o *Options, value string) error {
	if _, err := LoadZone(value); err != nil {
		return errors.New("expected a time zone such as UTC or America/Los_Angeles")
	}
	o.Timezone = value
	return nil
}

// setFileFormat takes Impala's names for this option as well as the words that follow STORED AS.
func setFileFormat(o *Options, value string) error {
	name := strings.ReplaceAll(strings.ToUpper(value), "_", "")
	for _, format := range []string{"TEXTFILE", "PARQUET", "ORC", "AVRO", "JSONFILE", "SEQUENCEFILE", "RCFILE", "ICEBERG"} {
		if name == format || name+"FILE" == format {
			o.DefaultFileFormat = format
			return nil
		}
	}
	return errors.New("expected a format such as TEXT or PARQUET")
}

func setDecimalV2(_ *Options, value string) error {
	on, err := parseBool(value)
	if err == nil && !on {
		return errors.New("the legacy decimal rules are not supported, as they overflow silently")
	}
	return err
}

func getCodec(o *Options) string {
	if o.CompressionLevel != 0 {
		return fmt.Sprintf("%s:%d", strings.ToUpper(o.CompressionCodec), o.CompressionLevel)
	}
	return strings.ToUpper(o.CompressionCodec)
}

func setCodec(o *Options, value string) error {
	name, levelText, hasLevel := strings.Cut(strings.ToLower(value), ":")
	if !slices.Contains([]string{"", "none", "snappy", "gzip", "zstd", "lz4"}, name) {
		return errors.New("expected NONE, SNAPPY, GZIP, ZSTD or LZ4")
	}
	level := 0
	if hasLevel {
		highest := map[string]int{"gzip": 9, "zstd": 22}[name]
		var err error
		if level, err = strconv.Atoi(levelText); err != nil || level < 1 || level > highest {
			return errors.New("a level goes with GZIP (1 to 9) or ZSTD (1 to 22)")
		}
	}
	o.CompressionCodec, o.CompressionLevel = name, level
	return nil
}
