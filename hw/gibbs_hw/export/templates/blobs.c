/* ---- Saving and restoring
 *
 * A blob's numbers have their lowest byte first:
 *   4 bytes       IDENTITY
 *   2 bytes each  BLOB_FORMAT, and whether it has ranges
 *   4 bytes each  the encoder's tag, and the settings
 *   1 byte        the snapshots
 *   1 byte each   a convolutional core's thresholds
 *   3, 2, 2 each  a signal core's scales, thresholds and cuts
 *   3 bytes each  for each class, its count and then its tallies
 *   4 bytes each  if it has ranges, each feature's low and high
 *   4 bytes       the CRC-32 of all before, as zlib has it */

/* Format 3 is format 2 with a signal core's settings and tables. It never has ranges. */
#define BLOB_FORMAT (SIGNAL ? 3u : 2u)
/* Format 1 has no ranges, and a tag that covers less of the encoder. */
#define FORMAT_1_TAG @format_1_tag@u
#define HALF_WORD_BYTES 2u
#define WORD_BYTES 4u
#define TALLY_BYTES @tally_bytes@u
#define LEAST_BLOB_SIZE GIBBS_CORE_BLOB_BYTES(0u, 0u, 0u)
#define CRC_START 0xffffffffu
#define CRC_POLYNOMIAL 0xedb88320u

/* Each table that a survey sets: its register, its entries, the bytes of one, and the highest. */
#if SIGNAL
#define EACH_TABLE(DO, settings)                                                                                       \
    DO(GIBBS_CORE_REG_SCALE, (settings)->channels, 3u, @max_scale@u)                                                   \
    DO(GIBBS_CORE_REG_SUM_THRESHOLD, (settings)->perceptrons / @filter_votes@u, 2u, @max_sum@u)                        \
    DO(GIBBS_CORE_REG_CUT, (settings)->perceptrons, 2u, @max_cut@u)
#else
#define EACH_TABLE(DO, settings)                                                                                       \
    DO(GIBBS_CORE_REG_THRESHOLD, (settings)->filters, 1u, (1u << GIBBS_CORE_BISECTIONS) - 1u)
#endif

typedef struct {
    void (*put)(void *sink, uint8_t byte);
    void *sink;
    uint32_t crc;
} blob_writer;

static uint32_t crc_with(uint32_t crc, uint8_t byte)
{
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++)
        crc = crc >> 1 ^ (crc & 1u ? CRC_POLYNOMIAL : 0);
    return crc;
}

static void put_number(blob_writer *writer, uint32_t number, uint32_t bytes)
{
    for (; bytes; bytes--, number >>= 8) {
        writer->put(writer->sink, (uint8_t)number);
        writer->crc = crc_with(writer->crc, (uint8_t)number);
    }
}

static uint32_t take_number(const uint8_t **next, uint32_t bytes)
{
    uint32_t number = 0;
    for (uint32_t byte = 0; byte < bytes; byte++)
        number |= (uint32_t)(*next)[byte] << 8u * byte;
    *next += bytes;
    return number;
}

static uint32_t blob_bytes(const gibbs_core_settings_t *settings, uint32_t has_ranges)
{
    const uint32_t tallies = times(settings->classes, settings->perceptrons + 1u);
    const uint32_t ranges = has_ranges ? GIBBS_CORE_RANGE_BYTES(settings->features) : 0;
    uint32_t tables = 0;
#define ADD_TABLE(offset, entries, bytes, highest) tables += times(entries, bytes);
    EACH_TABLE(ADD_TABLE, settings)
    return LEAST_BLOB_SIZE + tables + times(tallies, TALLY_BYTES) + ranges;
}

uint32_t gibbs_core_blob_bytes(const gibbs_core_device_t *device)
{
    return blob_bytes(&device->settings, device->range_capacity != 0);
}

static int is_empty(const gibbs_core_device_t *device)
{
    for (uint32_t label = 0; label < device->settings.classes; label++) {
        point_at(device, label);
        if (get(device, GIBBS_CORE_REG_COUNT))
            return 0;
    }
    return 1;
}

/* It moves with every sample that changes the model. */
static uint32_t samples_taken(const gibbs_core_device_t *device)
{
    const uint32_t corrected = GIBBS_CORE_MARGIN_RULE ? get(device, GIBBS_CORE_REG_CORRECTED) : 0;
    return get(device, GIBBS_CORE_REG_LEARNED) + corrected;
}

/* A sample from the stream can slip between two accesses, with no error. The copy would then mix two models. */
static gibbs_core_status_t end_copy(gibbs_core_device_t *device, uint32_t samples_before)
{
    const uint32_t samples = samples_taken(device);
    TRY(end(device));
    return samples == samples_before ? GIBBS_CORE_OK : give_up(device, GIBBS_CORE_FAULT);
}

gibbs_core_status_t gibbs_core_save_to(gibbs_core_device_t *device, void (*put)(void *sink, uint8_t byte), void *sink)
{
    const gibbs_core_settings_t *settings = &device->settings;
    const uint32_t has_ranges = device->range_capacity != 0;
    blob_writer writer = {put, sink, CRC_START};
    TRY(begin_idle(device));
    /* The streams may have carried a survey on. */
    if (SIGNAL)
        TRY(ask_progress(device));
    if (device->bisections_left || device->survey_left)
        return GIBBS_CORE_UNSUITED;
    /* A program that opens again after a reset, and tries once more, must not put an empty model over a good one. */
    if (!device->was_set_up && is_empty(device)) {
        TRY(end(device));
        return GIBBS_CORE_EMPTY;
    }
    if (has_ranges || device->ranges_digest)
        TRY(fix_ranges(device));
    const uint32_t samples = samples_taken(device);
    put_number(&writer, IDENTITY, WORD_BYTES);
    put_number(&writer, BLOB_FORMAT, HALF_WORD_BYTES);
    put_number(&writer, has_ranges, HALF_WORD_BYTES);
    put_number(&writer, GIBBS_CORE_ENCODER_TAG, WORD_BYTES);
#define PUT(field, offset, present) put_number(&writer, settings->field, WORD_BYTES);
    EACH_SETTING(PUT)
    point_at(device, 0);
    put_number(&writer, settings->rule ? get(device, GIBBS_CORE_REG_SNAPSHOTS) : 0, 1);
#define PUT_TABLE(offset, entries, bytes, highest)                                                                     \
    point_at(device, 0);                                                                                               \
    for (uint32_t entry = 0; entry < (entries); entry++)                                                               \
        put_number(&writer, get(device, offset), bytes);
    EACH_TABLE(PUT_TABLE, settings)
    for (uint32_t label = 0; label < settings->classes; label++) {
        point_at(device, label);
        put_number(&writer, get(device, GIBBS_CORE_REG_COUNT), TALLY_BYTES);
        for (uint32_t perceptron = 0; perceptron < settings->perceptrons; perceptron++)
            put_number(&writer, get(device, GIBBS_CORE_REG_TALLY), TALLY_BYTES);
    }
    for (uint32_t feature = 0; has_ranges && feature < settings->features; feature++) {
        put_number(&writer, (uint32_t)device->low[feature], WORD_BYTES);
        put_number(&writer, (uint32_t)device->high[feature], WORD_BYTES);
    }
    /* Only a model that was read without a fault gets its CRC. */
    TRY(end_copy(device, samples));
    put_number(&writer, ~writer.crc, WORD_BYTES);
    return GIBBS_CORE_OK;
}

static void put_in_memory(void *next, uint8_t byte)
{
    *(*(uint8_t **)next)++ = byte;
}

gibbs_core_status_t gibbs_core_save(gibbs_core_device_t *device, void *blob, size_t capacity)
{
    uint8_t *next = (uint8_t *)blob;
    if (capacity < gibbs_core_blob_bytes(device))
        return GIBBS_CORE_BAD_ARGUMENT;
    return gibbs_core_save_to(device, put_in_memory, &next);
}

static int crc_holds(const uint8_t *next, uint32_t bytes)
{
    uint32_t crc = CRC_START;
    for (; bytes > WORD_BYTES; bytes--)
        crc = crc_with(crc, *next++);
    return take_number(&next, WORD_BYTES) == ~crc;
}

/* Under the margin rule, a tally is a signed byte, the counter, below the signed sum of its snapshots. */
static int is_counter(uint32_t tally, uint32_t snapshots)
{
    const uint32_t sum = tally >> 8, magnitude = sum <= INT16_MAX ? sum : UINT16_MAX - sum + 1u;
    return (uint8_t)tally != INT8_MAX + 1u && magnitude <= times(INT8_MAX, snapshots);
}

/* Whether learning could have left these snapshots, thresholds, tallies and ranges. A right CRC does not show that. */
static int could_be_learned(const uint8_t *next, const gibbs_core_settings_t *settings, uint32_t has_ranges)
{
    const uint32_t snapshots = take_number(&next, 1);
    if (snapshots && !settings->rule)
        return 0;
#define CHECK_TABLE(offset, entries, bytes, highest)                                                                   \
    for (uint32_t entry = 0; entry < (entries); entry++)                                                               \
        if (take_number(&next, bytes) > (highest))                                                                     \
            return 0;
    EACH_TABLE(CHECK_TABLE, settings)
    for (uint32_t label = 0; label < settings->classes; label++) {
        const uint32_t count = take_number(&next, TALLY_BYTES);
        for (uint32_t perceptron = 0; perceptron < settings->perceptrons; perceptron++) {
            const uint32_t tally = take_number(&next, TALLY_BYTES);
            if (settings->rule ? !is_counter(tally, snapshots) : tally > count)
                return 0;
        }
    }
    uint32_t any_wide = 0;
    for (uint32_t feature = 0; has_ranges && feature < settings->features; feature++) {
        const int32_t low = as_signed(take_number(&next, WORD_BYTES)), high = as_signed(take_number(&next, WORD_BYTES));
        if (low > high)
            return 0;
        any_wide |= low < high;
    }
    return any_wide || !has_ranges;
}

gibbs_core_status_t gibbs_core_restore(gibbs_core_device_t *device, const void *blob, size_t size)
{
    const uint8_t *next = (const uint8_t *)blob;
    gibbs_core_settings_t saved, settings;
    if (size < LEAST_BLOB_SIZE || take_number(&next, WORD_BYTES) != IDENTITY)
        return GIBBS_CORE_BAD_BLOB;
    const uint32_t format = take_number(&next, HALF_WORD_BYTES), has_ranges = take_number(&next, HALF_WORD_BYTES);
    const uint32_t tag = take_number(&next, WORD_BYTES);
    if (!(format == BLOB_FORMAT && tag == GIBBS_CORE_ENCODER_TAG && has_ranges <= (SIGNAL ? 0u : 1u)) &&
        !(format == 1u && tag == FORMAT_1_TAG && !has_ranges && !SIGNAL))
        return GIBBS_CORE_BAD_BLOB;
#define TAKE(field, offset, present) saved.field = take_number(&next, WORD_BYTES);
    EACH_SETTING(TAKE)
    if (!complete_settings(&settings, &saved) || settings.filters != saved.filters)
        return GIBBS_CORE_BAD_BLOB;
    /* In format 3, even the settings that follow from others must be as they were saved. */
#define SAME(field, offset, present)                                                                                   \
    if (SIGNAL && settings.field != saved.field)                                                                       \
        return GIBBS_CORE_BAD_BLOB;
    EACH_SETTING(SAME)
    const uint32_t bytes = blob_bytes(&settings, has_ranges);
    if (size < bytes || !crc_holds((const uint8_t *)blob, bytes) || !could_be_learned(next, &settings, has_ranges))
        return GIBBS_CORE_BAD_BLOB;
    if (has_ranges ? device->range_capacity < settings.features : format != 1u && device->range_capacity)
        return GIBBS_CORE_BAD_RANGES;

    TRY(gibbs_core_configure(device, &settings));
    const uint32_t samples = samples_taken(device);
    point_at(device, 0);
    const uint32_t snapshots = take_number(&next, 1);
    if (settings.rule)
        set(device, GIBBS_CORE_REG_SNAPSHOTS, snapshots);
#define WRITE_TABLE(offset, entries, bytes, highest)                                                                   \
    point_at(device, 0);                                                                                               \
    for (uint32_t entry = 0; entry < (entries); entry++)                                                               \
        set(device, offset, take_number(&next, bytes));
    EACH_TABLE(WRITE_TABLE, &settings)
    device->survey_left = 0; /* Writing a table ends the survey. */
    for (uint32_t label = 0; label < settings.classes; label++) {
        point_at(device, label);
        set(device, GIBBS_CORE_REG_COUNT, take_number(&next, TALLY_BYTES));
        for (uint32_t perceptron = 0; perceptron < settings.perceptrons; perceptron++)
            set(device, GIBBS_CORE_REG_TALLY, take_number(&next, TALLY_BYTES));
    }
    for (uint32_t feature = 0; has_ranges && feature < settings.features; feature++) {
        device->low[feature] = as_signed(take_number(&next, WORD_BYTES));
        device->high[feature] = as_signed(take_number(&next, WORD_BYTES));
    }
    if (has_ranges)
        TRY(fix_ranges(device));
    return end_copy(device, samples);
}
