package kv

import "encoding/binary"

// The first byte of a key says what kind of record it is. Numbers in keys are big-endian, so that they sort.
// docs/storage-format.md describes every record.
const (
	setPrefix       = 'b' // kind, id, chunk → part of a node set
	catalogPrefix   = 'c' // → names, vector columns and indexes
	idPagePrefix    = 'd' // page → the ids of consecutive nodes
	edgePropsPrefix = 'e' // from, type, to, serial → properties
	inPrefix        = 'i' // node, type, bound → part of a list of incoming arcs
	countersPrefix  = 'm' // → version and counts
	numberPrefix    = 'n' // id → node
	outPrefix       = 'o' // node, type, bound → part of a list of outgoing arcs
	recordPrefix    = 'p' // node → labels and properties
	spacePrefix     = 's' // space, key → a vector or a piece of an index
)

var bigEndian = binary.BigEndian

// numberedKey is the key of a record that is named by one number, or the prefix of all keys that start with it.
func numberedKey(prefix byte, number uint32) []byte {
	return bigEndian.AppendUint32(append(make([]byte, 0, 24), prefix), number)
}

func numberKey(id string) []byte { return append([]byte{numberPrefix}, id...) }

func vectorKey(space, node uint32) []byte {
	return bigEndian.AppendUint32(numberedKey(spacePrefix, space), node)
}

func edgePropsKey(id EdgeID) []byte {
	key := bigEndian.AppendUint16(numberedKey(edgePropsPrefix, id.from), id.typ)
	return bigEndian.AppendUint64(bigEndian.AppendUint32(key, id.to), id.serial)
}

// A span is the keys from start up to, but not including, end.
type span struct{ start, end []byte }

func prefixSpan(prefix []byte) span {
	end := append([]byte(nil), prefix...)
	for end[len(end)-1] == 0xFF { // No kind of record is 0xFF, so this stops.
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return span{prefix, end}
}

func kindSpan(prefix byte) span { return prefixSpan([]byte{prefix}) }

func spaceSpan(space uint32) span { return prefixSpan(numberedKey(spacePrefix, space)) }

// A sink takes the records of a write: a transaction's batch, or a sorted table that wants them in key order.
type sink interface {
	Set(key, value []byte) error
	Delete(key []byte) error
}

// setOrDelete stores value, or deletes the key if value is empty.
func setOrDelete(to sink, key, value []byte) error {
	if len(value) == 0 {
		return to.Delete(key)
	}
	return to.Set(key, value)
}
