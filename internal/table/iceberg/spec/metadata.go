// Package spec reads and writes the files of the Iceberg table specification, versions 1 to 3:
// table metadata, manifests and deletion vectors. What it has read is cached by the file's identity,
// and shared, so nothing that it returns may be changed.
package spec

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
)

const (
	// MainBranch is the branch that statements read and write unless they are told another.
	MainBranch = "main"
	// MaxVersion is the newest format version that is understood.
	MaxVersion = 3

	firstPartitionID = 1000
	maxMetadataBytes = 1 << 30
)

// Metadata is one state of a table. Its parts are never changed in place: see Clone.
type Metadata struct {
	// File is where it was read from.
	File string `json:"-"`

	Version             int               `json:"format-version"`
	UUID                string            `json:"table-uuid,omitempty"`
	Location            string            `json:"location"`
	LastSequence        int64             `json:"last-sequence-number"`
	LastUpdated         int64             `json:"last-updated-ms"`
	LastColumnID        int               `json:"last-column-id"`
	SchemaID            int               `json:"current-schema-id"`
	Schemas             []*Schema         `json:"schemas"`
	SpecID              int               `json:"default-spec-id"`
	Specs               []*PartitionSpec  `json:"partition-specs"`
	LastPartitionID     int               `json:"last-partition-id"`
	SortOrderID         int               `json:"default-sort-order-id"`
	SortOrders          []*SortOrder      `json:"sort-orders"`
	Properties          map[string]string `json:"properties"`
	SnapshotID          *int64            `json:"current-snapshot-id,omitempty"`
	NextRowID           *int64            `json:"next-row-id,omitempty"`
	Refs                map[string]Ref    `json:"refs"`
	Snapshots           []*Snapshot       `json:"snapshots,omitempty"`
	SnapshotLog         []SnapshotLogged  `json:"snapshot-log,omitempty"`
	MetadataLog         []MetadataLogged  `json:"metadata-log,omitempty"`
	Statistics          []*Statistics     `json:"statistics,omitempty"`
	PartitionStatistics []*Statistics     `json:"partition-statistics,omitempty"`
	EncryptionKeys      []json.RawMessage `json:"encryption-keys,omitempty"`

	// Version 1 repeats the current schema and spec here.
	OnlySchema *Schema          `json:"schema,omitempty"`
	OnlySpec   []PartitionField `json:"partition-spec,omitzero"`
}

// A PartitionSpec is one way in which a table has been partitioned.
type PartitionSpec struct {
	ID     int              `json:"spec-id"`
	Fields []PartitionField `json:"fields"`
}

// A PartitionField is a transform of a column.
type PartitionField struct {
	Name      string              `json:"name"`
	Transform primitive.Transform `json:"transform"`
	SourceID  int                 `json:"source-id"`
	ID        int                 `json:"field-id"`
}

// Partitions reports whether the spec tells any rows apart.
func (s *PartitionSpec) Partitions() bool {
	return slices.ContainsFunc(s.Fields, func(f PartitionField) bool { return f.Transform.Name != primitive.Void })
}

// A SortOrder is how writers are asked to order the rows of a file.
type SortOrder struct {
	ID     int         `json:"order-id"`
	Fields []SortField `json:"fields"`
}

// A SortField is one key of a SortOrder.
type SortField struct {
	Transform primitive.Transform `json:"transform"`
	SourceID  int                 `json:"source-id"`
	Direction string              `json:"direction"`
	NullOrder string              `json:"null-order"`
}

// A Snapshot is the files of a table after one commit.
type Snapshot struct {
	ID           int64             `json:"snapshot-id"`
	Parent       *int64            `json:"parent-snapshot-id,omitempty"`
	Sequence     int64             `json:"sequence-number"`
	Time         int64             `json:"timestamp-ms"`
	Summary      map[string]string `json:"summary,omitempty"`
	ManifestList string            `json:"manifest-list,omitempty"`
	Manifests    []string          `json:"manifests,omitempty"` // in place of a list, in early tables
	SchemaID     *int              `json:"schema-id,omitempty"`
	FirstRowID   *int64            `json:"first-row-id,omitempty"`
	AddedRows    *int64            `json:"added-rows,omitempty"`
	KeyID        string            `json:"key-id,omitempty"`
}

// The types of Ref.
const (
	Branch = "branch"
	Tag    = "tag"
)

// A Ref is a branch or a tag. A limit of 0 is not set.
type Ref struct {
	SnapshotID     int64  `json:"snapshot-id"`
	Type           string `json:"type"`
	MinSnapshots   int64  `json:"min-snapshots-to-keep,omitempty"`
	MaxSnapshotAge int64  `json:"max-snapshot-age-ms,omitempty"`
	MaxAge         int64  `json:"max-ref-age-ms,omitempty"`
}

// SnapshotLogged says when a snapshot became the current one.
type SnapshotLogged struct {
	Time int64 `json:"timestamp-ms"`
	ID   int64 `json:"snapshot-id"`
}

// MetadataLogged names an earlier metadata file.
type MetadataLogged struct {
	Time int64  `json:"timestamp-ms"`
	File string `json:"metadata-file"`
}

// Statistics describes a file of statistics on one snapshot.
type Statistics struct {
	SnapshotID  int64  `json:"snapshot-id"`
	Path        string `json:"statistics-path"`
	Bytes       int64  `json:"file-size-in-bytes"`
	FooterBytes int64  `json:"file-footer-size-in-bytes,omitempty"`
	Blobs       []Blob `json:"blob-metadata,omitzero"`
}

// A Blob describes one part of a Puffin file.
type Blob struct {
	Type       string            `json:"type"`
	SnapshotID int64             `json:"snapshot-id"`
	Sequence   int64             `json:"sequence-number"`
	Fields     []int             `json:"fields"`
	Properties map[string]string `json:"properties,omitempty"`
}

var metadataFiles columnar.FooterCache[*Metadata]

// Cached returns what parse makes of a file as it is now.
func Cached[T any](ctx context.Context, store *storage.Store, cache *columnar.FooterCache[T], path string, parse func(storage.File) (T, int, error)) (value T, err error) {
	info, err := store.Stat(ctx, path)
	if err != nil {
		return value, err
	}
	return cache.Get(ctx, store, info, parse)
}

// Read returns the metadata in a file.
func Read(ctx context.Context, store *storage.Store, path string) (*Metadata, error) {
	return Cached(ctx, store, &metadataFiles, path, func(file storage.File) (_ *Metadata, _ int, err error) {
		var in io.Reader = storage.Contents(file)
		if strings.HasSuffix(path, ".gz.metadata.json") || strings.HasSuffix(path, ".gz") {
			if in, err = gzip.NewReader(in); err != nil {
				return nil, 0, err
			}
		}
		text, err := io.ReadAll(io.LimitReader(in, maxMetadataBytes))
		if err != nil {
			return nil, 0, err
		}
		m, err := Parse(text, path)
		return m, 3 * len(text), err
	})
}

// Parse decodes the metadata that is kept in a file, and fills in what old writers left out.
func Parse(text []byte, file string) (*Metadata, error) {
	m := &Metadata{File: file, LastPartitionID: firstPartitionID - 1}
	if err := json.Unmarshal(text, m); err != nil {
		return nil, errs.Data("not valid Iceberg metadata: %w", err)
	}
	if m.Version < 1 || m.Version > MaxVersion {
		return nil, errs.Data("the table has format version %d, and versions 1 to %d can be read", m.Version, MaxVersion)
	}
	if m.Schemas == nil && m.OnlySchema != nil {
		m.Schemas, m.SchemaID = []*Schema{m.OnlySchema}, m.OnlySchema.ID
	}
	if m.Specs == nil {
		m.Specs = []*PartitionSpec{{ID: m.SpecID, Fields: append([]PartitionField{}, m.OnlySpec...)}}
	}
	if m.SortOrders == nil {
		m.SortOrders = []*SortOrder{{Fields: []SortField{}}}
	}
	if slices.Contains(m.Schemas, nil) || slices.Contains(m.Specs, nil) || slices.Contains(m.Snapshots, nil) || m.Schema() == nil || m.Spec(m.SpecID) == nil {
		return nil, errs.Data("not valid Iceberg metadata: it lacks its current schema or partition spec")
	}
	for _, s := range m.Specs {
		for i := range s.Fields {
			if s.Fields[i].SourceID == 0 {
				return nil, errs.Query("partition field %s is not made from one column, which is not supported", s.Fields[i].Name)
			}
			if s.Fields[i].ID == 0 {
				s.Fields[i].ID = firstPartitionID + i
			}
			m.LastPartitionID = max(m.LastPartitionID, s.Fields[i].ID)
		}
	}
	m = m.Clone()
	if _, ok := m.Refs[MainBranch]; !ok && m.SnapshotID != nil && *m.SnapshotID != -1 {
		m.Refs[MainBranch] = Ref{SnapshotID: *m.SnapshotID, Type: Branch}
	}
	for name, ref := range m.Refs {
		if m.Snapshot(ref.SnapshotID) == nil {
			return nil, errs.Data("not valid Iceberg metadata: %s %s is at snapshot %d, which it lacks", ref.Type, name, ref.SnapshotID)
		}
	}
	return m, nil
}

// Encode returns the text of a metadata file.
func (m *Metadata) Encode() ([]byte, error) {
	out := *m
	out.SnapshotID, out.OnlySchema, out.OnlySpec = nil, nil, nil
	if current := m.Current(); current != nil {
		out.SnapshotID = &current.ID
	}
	if m.Version == 1 {
		out.OnlySchema, out.OnlySpec = m.Schema(), m.Spec(m.SpecID).Fields
	}
	return json.Marshal(&out)
}

// GobEncode carries metadata inside a plan. gob itself would turn a pointer to 0 into nil.
func (m *Metadata) GobEncode() ([]byte, error) {
	text, err := m.Encode()
	return append([]byte(m.File+"\x00"), text...), err
}

// GobDecode undoes GobEncode.
func (m *Metadata) GobDecode(data []byte) error {
	file, text, _ := bytes.Cut(data, []byte{0})
	parsed, err := Parse(text, string(file))
	if err == nil {
		*m = *parsed
	}
	return err
}

// Clone returns a copy whose maps and lists may be changed. Their elements may not.
func (m *Metadata) Clone() *Metadata {
	c := *m
	c.Properties, c.Refs = map[string]string{}, map[string]Ref{}
	maps.Copy(c.Properties, m.Properties)
	maps.Copy(c.Refs, m.Refs)
	c.Schemas, c.Specs, c.SortOrders, c.Snapshots = slices.Clone(m.Schemas), slices.Clone(m.Specs), slices.Clone(m.SortOrders), slices.Clone(m.Snapshots)
	c.SnapshotLog, c.MetadataLog = slices.Clone(m.SnapshotLog), slices.Clone(m.MetadataLog)
	c.Statistics, c.PartitionStatistics = slices.Clone(m.Statistics), slices.Clone(m.PartitionStatistics)
	return &c
}

// Successor returns a Clone that is stamped as the state after m.
func (m *Metadata) Successor() *Metadata {
	next := m.Clone()
	// Time travel needs times that rise, whatever the clocks of the writers say.
	next.File, next.LastUpdated = "", max(time.Now().UnixMilli(), m.LastUpdated+1)
	if m.File != "" {
		next.MetadataLog = append(next.MetadataLog, MetadataLogged{m.LastUpdated, m.File})
		kept := max(int(m.Number(PreviousVersionsMax, 100)), 1)
		next.MetadataLog = next.MetadataLog[max(len(next.MetadataLog)-kept, 0):]
	}
	return next
}

func lastWhere[T any](list []*T, matches func(*T) bool) *T {
	for _, item := range slices.Backward(list) {
		if matches(item) {
			return item
		}
	}
	return nil
}

// Schema returns the current schema.
func (m *Metadata) Schema() *Schema { return m.SchemaWithID(m.SchemaID) }

// SchemaWithID returns nil if there is none.
func (m *Metadata) SchemaWithID(id int) *Schema {
	return lastWhere(m.Schemas, func(s *Schema) bool { return s.ID == id })
}

// SchemaHaving returns the current schema if it has a field, else the last that did, or nil.
func (m *Metadata) SchemaHaving(fieldID int) *Schema {
	return lastWhere(append(slices.Clip(m.Schemas), m.Schema()), func(s *Schema) bool { return Find(s.Fields, fieldID) != nil })
}

// SourceType returns the type of a partition field's column, which may have been dropped.
func (m *Metadata) SourceType(f PartitionField) primitive.Type {
	if s := m.SchemaHaving(f.SourceID); s != nil {
		return Find(s.Fields, f.SourceID).Type.Type
	}
	return primitive.Type{Kind: primitive.Unknown}
}

// PartitionTypes returns the types of a spec's values.
func (m *Metadata) PartitionTypes(s *PartitionSpec) []primitive.Type {
	result := make([]primitive.Type, len(s.Fields))
	for i, f := range s.Fields {
		result[i] = f.Transform.Result(m.SourceType(f))
	}
	return result
}

// Spec returns nil if there is no partition spec with that id.
func (m *Metadata) Spec(id int) *PartitionSpec {
	return lastWhere(m.Specs, func(s *PartitionSpec) bool { return s.ID == id })
}

// SortOrder returns the current order, or nil.
func (m *Metadata) SortOrder() *SortOrder {
	return lastWhere(m.SortOrders, func(s *SortOrder) bool { return s.ID == m.SortOrderID })
}

// Snapshot returns nil if there is none with that id.
func (m *Metadata) Snapshot(id int64) *Snapshot {
	return lastWhere(m.Snapshots, func(s *Snapshot) bool { return s.ID == id })
}

// Current returns the head of the main branch, or nil for a table that was never written.
func (m *Metadata) Current() *Snapshot { return m.Head(MainBranch) }

// Head returns the newest snapshot of a branch. One that does not exist yet would start at Current.
func (m *Metadata) Head(branch string) *Snapshot {
	if ref, ok := m.Refs[branch]; ok {
		return m.Snapshot(ref.SnapshotID)
	} else if branch != MainBranch {
		return m.Current()
	}
	return nil
}

// Ancestry yields a snapshot, its parent and so on, as far as they are kept.
func (m *Metadata) Ancestry(s *Snapshot) iter.Seq[*Snapshot] {
	return func(yield func(*Snapshot) bool) {
		unseen := make(map[int64]*Snapshot, len(m.Snapshots))
		for _, s := range m.Snapshots {
			unseen[s.ID] = s
		}
		for ; s != nil && yield(s) && s.Parent != nil; s = unseen[*s.Parent] {
			delete(unseen, s.ID)
		}
	}
}

// Number returns a property that is a whole number.
func (m *Metadata) Number(property string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(m.Properties[property], 10, 64); err == nil {
		return n
	}
	return otherwise
}

// Says reports whether a property has a value, in any letter case.
func (m *Metadata) Says(property, value string) bool {
	return strings.EqualFold(m.Properties[property], value)
}
