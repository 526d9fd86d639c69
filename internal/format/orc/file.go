// Package orc reads Apache ORC files.
//
// Reading goes file → split → reader → column → stream. A file's tail is parsed once and cached. A
// split is a stripe, or some of its row groups. A reader touches a column only when it is asked for
// rows of it, and uses the row index both to rule row groups out and to seek past them.
package orc

import (
	"context"

	"github.com/oribi-sql/oribi/internal/codec"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/types"
)

const (
	magic = "ORC"
	// A postscript's length takes one byte, the last of the file.
	maxPostscriptBytes = 255
	defaultBlockBytes  = 256 << 10
	maxBlockBytes      = 64 << 20
	maxStripeRows      = 1 << 40

	writerJava     = 0
	writerCpp      = 1
	calendarUnset  = 0
	calendarJulian = 1
)

var codecs = [...]codec.Kind{codec.None, codec.Deflate, codec.Snappy, codec.LZO, codec.LZ4, codec.Zstd, codec.Brotli}

// Format is ORC.
type Format struct{}

// A file is what the tail of a file says.
type file struct {
	store         *storage.Store
	info          storage.FileInfo
	compression   compression
	writer        int64
	writerVersion int64
	oldCalendar   bool // days before October 1582 are those of the Julian calendar
	soundBlooms   bool
	stride        int64 // rows in a row group; 0 without a row index
	root          *node
	stripes       []stripe
}

type stripe struct {
	offset, indexLength, dataLength, footerLength int64
	firstRow, rows                                int64
	statistics                                    []message // by column; may be missing
}

var files = columnar.Files{Name: "orc", Parse: parseFile}

// Splits implements format.Format.
func (Format) Splits(ctx context.Context, store *storage.Store, info storage.FileInfo, layout *format.Layout) ([]scan.Split, error) {
	return files.Splits(ctx, store, info, layout)
}

// Infer implements format.Inferrer.
func (Format) Infer(ctx context.Context, store *storage.Store, infos []storage.FileInfo, opts *options.Options) (*format.Layout, error) {
	return files.Infer(ctx, store, infos, opts)
}

func parseFile(store *storage.Store, in storage.File) (columnar.Footer, int, error) {
	f := &file{store: store, info: in.Info()}
	size, err := f.readTail(in)
	const growth = 16 // of the encoded metadata, once it is split up and turned into statistics
	return f, 2048 + growth*size, err
}

func (f *file) Fields() []types.Field { return f.root.sqlType.Fields }

// readPostscript returns the postscript, and the offset at which it starts.
func readPostscript(in storage.File) (message, int64, error) {
	size := in.Info().Size
	if size <= int64(len(magic)) {
		return nil, 0, errs.Data("not an ORC file: it has only %d bytes", size)
	}
	tail := make([]byte, min(size, maxPostscriptBytes+1))
	if err := columnar.ReadFull(in, tail, size-int64(len(tail))); err != nil {
		return nil, 0, err
	}
	length := int(tail[len(tail)-1])
	postscript := message(tail[max(len(tail)-1-length, 0) : len(tail)-1])
	if string(postscript.part(postscriptMagic)) != magic { // the first writers put it only at the start
		var head [len(magic)]byte
		switch err := columnar.ReadFull(in, head[:], 0); {
		case err != nil:
			return nil, 0, err
		case string(head[:]) != magic:
			return nil, 0, errs.Data("not an ORC file: it starts with %q, not %q", head[:], magic)
		case postscript.count(postscriptFooterLength) == 0:
			return nil, 0, errs.Data("the ORC file has no footer: it was cut short, or is still being written")
		}
	}
	return postscript, size - 1 - int64(length), nil
}

// readTail returns the size of the metadata.
func (f *file) readTail(in storage.File) (int, error) {
	if f.info.Size == 0 { // Hive writes an empty bucket this way
		f.root = &node{sqlType: types.Struct()}
		return 0, nil
	}
	postscript, end, err := readPostscript(in)
	if err != nil {
		return 0, err
	}
	kind, blockBytes := postscript.count(postscriptCompression), postscript.count(postscriptBlockSize)
	if kind >= int64(len(codecs)) || blockBytes > maxBlockBytes {
		return 0, errs.Data("ORC compression %d in blocks of %d bytes is not supported", kind, blockBytes)
	}
	if f.compression = (compression{codecs[kind], int(blockBytes)}); blockBytes == 0 {
		f.compression.blockBytes = defaultBlockBytes
	}
	f.writerVersion = postscript.count(postscriptWriterVersion)
	metadataLength := postscript.count(postscriptMetadataLength)
	length := metadataLength + postscript.count(postscriptFooterLength)
	if length > min(end, columnar.MaxMetadataBytes) {
		return 0, errs.Data("the ORC footer is damaged or too large: it claims %d bytes in a file of %d", length, f.info.Size)
	}
	stored := make([]byte, length)
	if err := columnar.ReadFull(in, stored, end-length); err != nil {
		return 0, err
	}
	metadata, err := f.compression.expand(stored[:metadataLength])
	if err != nil {
		return 0, err
	}
	footer, err := f.compression.expand(stored[metadataLength:])
	if err != nil {
		return 0, err
	}
	return len(metadata) + len(footer), f.parseFooter(footer, metadata)
}

func (f *file) parseFooter(footer, metadata message) error {
	if footer.part(footerEncryption) != nil {
		return errs.Data("encrypted ORC files are not supported")
	}
	f.stride, f.writer = footer.count(footerStride), footer.count(footerWriter)
	f.soundBlooms = hashesAsJava(f.writer, string(footer.part(footerRelease)))
	calendar := footer.count(footerCalendar)
	f.oldCalendar = calendar == calendarJulian || calendar == calendarUnset && f.writer == writerJava
	described, err := footer.parts(footerTypes)
	if err != nil {
		return err
	}
	if f.root, err = parseSchema(described); err != nil {
		return err
	}
	stripes, err := footer.parts(footerStripes)
	if err != nil {
		return err
	}
	statistics, err := metadata.parts(listEntries)
	if err != nil {
		return err
	}
	var firstRow int64
	for i, m := range stripes {
		s := stripe{offset: m.count(stripeOffset), indexLength: m.count(stripeIndexLength), dataLength: m.count(stripeDataLength),
			footerLength: m.count(stripeFooterLength), firstRow: firstRow, rows: m.count(stripeRows)}
		if m.check() != nil || s.rows > maxStripeRows || s.offset+s.indexLength+s.dataLength+s.footerLength > f.info.Size {
			return errs.Data("the ORC footer is damaged: stripe %d does not lie within the file", i)
		}
		if len(statistics) == len(stripes) {
			s.statistics, err = statistics[i].parts(listEntries)
		} else if len(stripes) == 1 {
			s.statistics, err = footer.parts(footerStatistics)
		}
		if err != nil {
			return err
		}
		f.stripes, firstRow = append(f.stripes, s), firstRow+s.rows
	}
	return nil
}
