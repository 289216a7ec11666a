/* @mark@. gibbs_core.h says how to use it. */

#include "gibbs_core.h"

#if GIBBS_CORE_ENCODER_TAG != @tag@u
#error "gibbs_core.c and gibbs_core.h are from exports of different models."
#endif

#define IDENTITY @identity@u
#define BEAT_BITS 32u
#define LABEL_SHIFT @label_shift@
#define MIN_CLASSES @min_classes@u
#define MAX_MARGIN @max_margin@u
#define CONVOLUTIONAL (GIBBS_CORE_MAX_SIDE != 0)
/* Neither planes nor lines can make a longer frame. */
#define MAX_FRAME_BEATS                                                                                                \
    (1u + (CONVOLUTIONAL ? GIBBS_CORE_MAX_SIDE * (GIBBS_CORE_MAX_SIDE / BEAT_BITS + 1u)                                \
                         : GIBBS_CORE_MAX_PLANES * (GIBBS_CORE_MAX_FEATURES / BEAT_BITS + 1u)))
/* SCRATCH has the bisections left in these bits, and the ranges' digest in the others. */
#define BISECTIONS_MASK (CONVOLUTIONAL ? 7u : 0u)
#if GIBBS_CORE_BISECTIONS > 7
#error "SCRATCH has no room for the bisections."
#endif

/* Each setting: its field, its register, and whether this core has it. A blob has them all, in this order. */
#define EACH_SETTING(DO)                                                                                               \
    DO(seed, GIBBS_CORE_REG_SEED, 1)                                                                                   \
    DO(features, GIBBS_CORE_REG_FEATURES, 1)                                                                           \
    DO(planes, GIBBS_CORE_REG_PLANES, 1)                                                                               \
    DO(perceptrons, GIBBS_CORE_REG_PERCEPTRONS, 1)                                                                     \
    DO(classes, GIBBS_CORE_REG_CLASSES, 1)                                                                             \
    DO(beta, GIBBS_CORE_REG_BETA, 1)                                                                                   \
    DO(balanced, GIBBS_CORE_REG_BALANCED, 1)                                                                           \
    DO(rule, GIBBS_CORE_REG_RULE, GIBBS_CORE_MARGIN_RULE)                                                              \
    DO(margin, GIBBS_CORE_REG_MARGIN, GIBBS_CORE_MARGIN_RULE)                                                          \
    DO(height, GIBBS_CORE_REG_HEIGHT, CONVOLUTIONAL)                                                                   \
    DO(width, GIBBS_CORE_REG_WIDTH, CONVOLUTIONAL)                                                                     \
    DO(patch, GIBBS_CORE_REG_PATCH, CONVOLUTIONAL)                                                                     \
    DO(grid, GIBBS_CORE_REG_GRID, CONVOLUTIONAL)                                                                       \
    DO(filters, GIBBS_CORE_REG_FILTERS, CONVOLUTIONAL)

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        const gibbs_core_status_t tried = (call);                                                                      \
        if (tried != GIBBS_CORE_OK)                                                                                    \
            return tried;                                                                                              \
    } while (0)

/* A CPU with no multiplier would need a library for `*`. */
static uint32_t times(uint32_t left, uint32_t right)
{
    uint32_t product = 0;
    for (; right; left <<= 1, right >>= 1)
        if (right & 1u)
            product += left;
    return product;
}

static int within(uint32_t value, uint32_t low, uint32_t high)
{
    return value >= low && value <= high;
}

static int32_t as_signed(uint32_t word)
{
    return word <= INT32_MAX ? (int32_t)word : -(int32_t)~word - 1;
}

/* ---- Registers */

static uint32_t get(const gibbs_core_device_t *device, uint32_t offset)
{
    return device->read(device->context, offset);
}

static void set(const gibbs_core_device_t *device, uint32_t offset, uint32_t value)
{
    device->write(device->context, offset, value);
}

/* The core is in a state that the driver does not know, until it is opened again. */
static gibbs_core_status_t give_up(gibbs_core_device_t *device, gibbs_core_status_t reason)
{
    device->is_open = 0;
    return reason;
}

static int was_reset(const gibbs_core_device_t *device)
{
    return (get(device, GIBBS_CORE_REG_STATUS) & GIBBS_CORE_STATUS_RESET) != 0;
}

/* A call that succeeds does this last, so that it vouches for all that the call has read and written. */
static gibbs_core_status_t still_usable(gibbs_core_device_t *device)
{
    if (device->is_open && get(device, GIBBS_CORE_REG_MAILBOX) == device->uses_mailbox && !was_reset(device))
        return GIBBS_CORE_OK;
    return give_up(device, GIBBS_CORE_NOT_OPEN);
}

static gibbs_core_status_t await(gibbs_core_device_t *device, uint32_t mask, uint32_t wanted)
{
    for (uint32_t polls = 0; polls < device->poll_limit; polls++) {
        const uint32_t status = get(device, GIBBS_CORE_REG_STATUS);
        if (status & GIBBS_CORE_STATUS_RESET)
            return give_up(device, GIBBS_CORE_NOT_OPEN);
        if ((status & mask) == wanted)
            return GIBBS_CORE_OK;
    }
    TRY(still_usable(device));
    return give_up(device, GIBBS_CORE_TIMED_OUT);
}

static gibbs_core_status_t await_idle(gibbs_core_device_t *device)
{
    return await(device, GIBBS_CORE_STATUS_BUSY, 0);
}

/* Moves the core's errors to the device, so that each is blamed on one call only. Returns the new ones. */
static uint32_t collect_errors(gibbs_core_device_t *device)
{
    /* A read that a reset cuts short may give any bits, and only opening may acknowledge the reset. */
    const uint32_t errors = get(device, GIBBS_CORE_REG_ERRORS) & ~GIBBS_CORE_ERROR_RESET;
    if (errors)
        set(device, GIBBS_CORE_REG_ERRORS, errors);
    device->errors |= errors;
    return errors;
}

static gibbs_core_status_t begin(gibbs_core_device_t *device)
{
    TRY(still_usable(device));
    collect_errors(device);
    return GIBBS_CORE_OK;
}

static gibbs_core_status_t begin_idle(gibbs_core_device_t *device)
{
    TRY(still_usable(device));
    TRY(await_idle(device));
    collect_errors(device);
    return GIBBS_CORE_OK;
}

static gibbs_core_status_t end(gibbs_core_device_t *device)
{
    const uint32_t errors = collect_errors(device);
    TRY(still_usable(device));
    switch (errors) {
    case 0:
        return GIBBS_CORE_OK;
    case GIBBS_CORE_ERROR_OVERFLOW:
        return GIBBS_CORE_FULL;
    case GIBBS_CORE_ERROR_UNSUITED:
    case GIBBS_CORE_ERROR_BAD_OPCODE:
        return GIBBS_CORE_UNSUITED;
    default:
        return give_up(device, GIBBS_CORE_FAULT);
    }
}

static gibbs_core_status_t end_idle(gibbs_core_device_t *device)
{
    TRY(await_idle(device));
    return end(device);
}

static gibbs_core_status_t run(gibbs_core_device_t *device, uint32_t command)
{
    TRY(begin_idle(device));
    set(device, GIBBS_CORE_REG_COMMAND, command);
    return end_idle(device);
}

static void point_at(const gibbs_core_device_t *device, uint32_t label)
{
    set(device, GIBBS_CORE_REG_CURSOR_CLASS, label);
    set(device, GIBBS_CORE_REG_CURSOR_PERCEPTRON, 0);
}

/* The core keeps these two, so that a program which opens it again still has them. */
static void write_scratch(const gibbs_core_device_t *device)
{
    set(device, GIBBS_CORE_REG_SCRATCH, device->ranges_digest | device->bisections_left);
}

static void read_scratch(gibbs_core_device_t *device)
{
    const uint32_t scratch = get(device, GIBBS_CORE_REG_SCRATCH);
    device->ranges_digest = scratch & ~BISECTIONS_MASK;
    device->bisections_left = scratch & BISECTIONS_MASK;
}

uint32_t gibbs_core_take_errors(gibbs_core_device_t *device)
{
    collect_errors(device);
    const uint32_t errors = device->errors | (was_reset(device) ? GIBBS_CORE_ERROR_RESET : 0);
    device->errors = 0;
    return errors;
}

gibbs_core_status_t gibbs_core_set_interrupts(const gibbs_core_device_t *device, uint32_t causes)
{
    set(device, GIBBS_CORE_REG_INTERRUPTS, causes & (GIBBS_CORE_INTERRUPT_RESULT | GIBBS_CORE_INTERRUPT_ERROR));
    return was_reset(device) ? GIBBS_CORE_NOT_OPEN : GIBBS_CORE_OK;
}

/* ---- Opening */

static uint32_t read_memory(void *base, uint32_t offset)
{
    return *(volatile uint32_t *)((uintptr_t)base + offset);
}

static void write_memory(void *base, uint32_t offset, uint32_t value)
{
    *(volatile uint32_t *)((uintptr_t)base + offset) = value;
}

/* They bound the loops over the caller's buffers. Settings left half written need not fit each other. */
static int within_capacity(const gibbs_core_settings_t *settings)
{
    return within(settings->features, 1, GIBBS_CORE_MAX_FEATURES) &&
           within(settings->planes, 1, GIBBS_CORE_MAX_PLANES) &&
           within(settings->perceptrons, 1, GIBBS_CORE_MAX_PERCEPTRONS) &&
           within(settings->classes, MIN_CLASSES, GIBBS_CORE_MAX_CLASSES) &&
           within(settings->height, 0, GIBBS_CORE_MAX_SIDE) && within(settings->width, 0, GIBBS_CORE_MAX_SIDE) &&
           settings->filters <= GIBBS_CORE_MAX_PERCEPTRONS;
}

static int is_our_core(const gibbs_core_device_t *device)
{
#define HAS(size) (get(device, GIBBS_CORE_REG_##size) == GIBBS_CORE_##size)
    return get(device, GIBBS_CORE_REG_ID) == IDENTITY &&
           get(device, GIBBS_CORE_REG_VERSION) == GIBBS_CORE_INTERFACE_VERSION &&
           HAS(MAX_FEATURES) && HAS(MAX_PLANES) && HAS(MAX_PERCEPTRONS) && HAS(MAX_CLASSES) && HAS(LANES) &&
           HAS(WORD_BITS) && HAS(VOTES_PER_CYCLE) && HAS(MARGIN_RULE) && HAS(MAX_SIDE);
}

/* An earlier release's core has the same VERSION, but no SCRATCH, and does not say when it was reset. */
static int has_scratch(gibbs_core_device_t *device)
{
    collect_errors(device);
    get(device, GIBBS_CORE_REG_SCRATCH);
    return !(collect_errors(device) & GIBBS_CORE_ERROR_REFUSED);
}

static gibbs_core_status_t drop_results_while(gibbs_core_device_t *device, uint32_t mask)
{
    for (uint32_t polls = 0; polls < device->poll_limit; polls++) {
        const uint32_t status = get(device, GIBBS_CORE_REG_STATUS);
        if (status & GIBBS_CORE_STATUS_RESET)
            return GIBBS_CORE_NOT_OPEN;
        if (status & GIBBS_CORE_STATUS_RECEIVED)
            get(device, GIBBS_CORE_REG_RECEIVE);
        else if (!(status & mask))
            return GIBBS_CORE_OK;
    }
    return GIBBS_CORE_TIMED_OUT;
}

/* Half a frame may wait for its end. Ending it at once could complete it, so make it too long: the core drops that. */
static gibbs_core_status_t empty_mailbox(gibbs_core_device_t *device)
{
    const uint32_t caused = GIBBS_CORE_ERROR_LONG_FRAME | GIBBS_CORE_ERROR_BAD_OPCODE;
    const uint32_t earlier = device->errors;
    for (uint32_t beat = 0; beat <= MAX_FRAME_BEATS; beat++) {
        TRY(drop_results_while(device, GIBBS_CORE_STATUS_SENDING));
        set(device, beat < MAX_FRAME_BEATS ? GIBBS_CORE_REG_SEND : GIBBS_CORE_REG_SEND_LAST, 0);
    }
    TRY(drop_results_while(device, GIBBS_CORE_STATUS_BUSY | GIBBS_CORE_STATUS_RESULT));
    device->errors = earlier | (collect_errors(device) & ~caused);
    return GIBBS_CORE_OK;
}

gibbs_core_status_t gibbs_core_open(gibbs_core_device_t *device, gibbs_core_read_t read, gibbs_core_write_t write,
                                    void *context)
{
    device->read = read;
    device->write = write;
    device->context = context;
    device->poll_limit = GIBBS_CORE_LONGEST_WAIT;
    device->is_open = device->results_under_way = device->errors = 0;
    device->was_set_up = device->bisections_left = 0;
    device->low = device->high = NULL;
    device->range_capacity = device->ranges_digest = 0;
    device->uses_mailbox = 1;
    const int is_ours = is_our_core(device) && has_scratch(device);
    /* Before the settings are read, so that a reset from here on is noticed. */
    if (is_ours && was_reset(device)) {
        /* A call that the reset overtook may have written to it since. */
        write_scratch(device);
        set(device, GIBBS_CORE_REG_ERRORS, GIBBS_CORE_ERROR_RESET);
    }
#define READ(field, offset, present) device->settings.field = is_ours && (present) ? get(device, offset) : 0;
    EACH_SETTING(READ)
    if (!is_ours || !within_capacity(&device->settings)) {
#define FORGET(field, offset, present) device->settings.field = 0;
        EACH_SETTING(FORGET)
        return GIBBS_CORE_WRONG_CORE;
    }
    if (get(device, GIBBS_CORE_REG_MAILBOX)) {
        TRY(empty_mailbox(device));
    } else {
        TRY(drop_results_while(device, GIBBS_CORE_STATUS_BUSY | GIBBS_CORE_STATUS_RESULT));
        set(device, GIBBS_CORE_REG_MAILBOX, 1);
    }
    /* Only now, since a CONFIGURE may have been waiting. */
    read_scratch(device);
    device->is_open = 1;
    return still_usable(device);
}

gibbs_core_status_t gibbs_core_open_at(gibbs_core_device_t *device, uintptr_t base)
{
    return gibbs_core_open(device, read_memory, write_memory, (void *)base);
}

gibbs_core_status_t gibbs_core_use_streams(gibbs_core_device_t *device)
{
    TRY(begin_idle(device));
    if (device->results_under_way)
        return GIBBS_CORE_UNSUITED;
    if (device->uses_mailbox)
        set(device, GIBBS_CORE_REG_MAILBOX, 0);
    device->uses_mailbox = 0;
    return end(device);
}

/* ---- Settings */

/* Field by field, because a compiler copies a struct by calling memcpy. */
static void copy_settings(gibbs_core_settings_t *to, const gibbs_core_settings_t *from)
{
#define COPY(field, offset, present) to->field = (present) ? from->field : 0;
    EACH_SETTING(COPY)
}

/* Whether the core can take the settings. If so, `usable` has them, with the sizes that follow from others. */
static int complete_settings(gibbs_core_settings_t *usable, const gibbs_core_settings_t *given)
{
    copy_settings(usable, given);
    if (CONVOLUTIONAL) {
        const uint32_t least_side = given->patch + given->grid - 1u;
        if (!within(given->patch, 1, GIBBS_CORE_MAX_PATCH) || !within(given->grid, 1, GIBBS_CORE_MAX_GRID) ||
            !within(given->height, least_side, GIBBS_CORE_MAX_SIDE) ||
            !within(given->width, least_side, GIBBS_CORE_MAX_SIDE) ||
            !within(given->filters, 1, GIBBS_CORE_MAX_PERCEPTRONS) || given->filters % GIBBS_CORE_FILTER_STEP)
            return 0;
        usable->features = times(given->height, given->width);
        usable->planes = 1;
        usable->perceptrons = times(given->filters, times(given->grid, given->grid));
    }
    return within_capacity(usable) && given->balanced <= 1u && given->rule <= GIBBS_CORE_MARGIN_RULE &&
           given->margin <= MAX_MARGIN;
}

void gibbs_core_default_settings(const gibbs_core_device_t *device, uint32_t rule, gibbs_core_settings_t *settings)
{
    copy_settings(settings, &device->settings);
    settings->rule = rule;
    settings->beta = rule == GIBBS_CORE_RULE_MARGIN ? @margin_beta@u : @gibbs_beta@u;
    settings->margin = @margin@u;
}

gibbs_core_status_t gibbs_core_configure(gibbs_core_device_t *device, const gibbs_core_settings_t *settings)
{
    gibbs_core_settings_t usable;
    if (!complete_settings(&usable, settings))
        return GIBBS_CORE_BAD_ARGUMENT;
    TRY(begin_idle(device));
    if (device->results_under_way)
        return GIBBS_CORE_UNSUITED;
#define WRITE(field, offset, present)                                                                                  \
    if (present)                                                                                                       \
        set(device, offset, usable.field);
    EACH_SETTING(WRITE)
    set(device, GIBBS_CORE_REG_COMMAND, GIBBS_CORE_COMMAND_CONFIGURE);
    copy_settings(&device->settings, &usable);
    device->was_set_up = 1;
    device->ranges_digest = device->bisections_left = 0;
    return end_idle(device);
}

gibbs_core_status_t gibbs_core_set_beta(gibbs_core_device_t *device, uint32_t beta, uint32_t balanced)
{
    if (balanced > 1u)
        return GIBBS_CORE_BAD_ARGUMENT;
    TRY(begin_idle(device));
    set(device, GIBBS_CORE_REG_BETA, device->settings.beta = beta);
    set(device, GIBBS_CORE_REG_BALANCED, device->settings.balanced = balanced);
    return end(device);
}

/* ---- Ranges */

/* A xorshift: far quicker than the CRC, and any change of a single number changes it. */
static uint32_t digest_with(uint32_t digest, int32_t number)
{
    digest += (uint32_t)number;
    digest ^= digest << 13;
    digest ^= digest >> 17;
    return digest ^ digest << 5;
}

/* Checks the ranges, and holds the program to them from now on. They are in its memory, where it could change them. */
static gibbs_core_status_t fix_ranges(gibbs_core_device_t *device)
{
    uint32_t digest = 1, any_wide = 0;
    if (device->range_capacity < device->settings.features)
        return GIBBS_CORE_BAD_RANGES;
    for (uint32_t feature = 0; feature < device->settings.features; feature++) {
        const int32_t low = device->low[feature], high = device->high[feature];
        if (low > high)
            return GIBBS_CORE_BAD_RANGES;
        any_wide |= low < high;
        digest = digest_with(digest_with(digest, low), high);
    }
    /* With no wide range, the arrays were never filled. */
    if (!any_wide)
        return GIBBS_CORE_BAD_RANGES;
    /* 0 stands for a model with no ranges. */
    digest = (digest > BISECTIONS_MASK ? digest : UINT32_MAX) & ~BISECTIONS_MASK;
    if (device->ranges_digest)
        return digest == device->ranges_digest ? GIBBS_CORE_OK : GIBBS_CORE_BAD_RANGES;
    device->ranges_digest = digest;
    write_scratch(device);
    return still_usable(device);
}

gibbs_core_status_t gibbs_core_use_ranges(gibbs_core_device_t *device, int32_t *low, int32_t *high, uint32_t capacity)
{
    TRY(still_usable(device));
    if (!low || !high || low == high || !capacity)
        return GIBBS_CORE_BAD_ARGUMENT;
    device->low = low;
    device->high = high;
    device->range_capacity = capacity;
    return GIBBS_CORE_OK;
}

gibbs_core_status_t gibbs_core_quantise(gibbs_core_device_t *device, const int32_t *readings, uint8_t *codes)
{
    TRY(still_usable(device));
    TRY(fix_ranges(device));
    for (uint32_t feature = 0; feature < device->settings.features; feature++) {
        int32_t from = device->low[feature], to = device->high[feature];
        uint32_t code = 0;
        /* Halving the range for each bit needs no division, and cannot overflow. */
        for (uint32_t plane = 0; plane < device->settings.planes; plane++) {
            const int32_t middle = from < to ? from + (int32_t)(((uint32_t)to - (uint32_t)from) >> 1) : from;
            const int above = readings[feature] > middle;
            code = code << 1 | (uint32_t)above;
            if (above)
                from = middle < to ? middle + 1 : middle;
            else
                to = middle;
        }
        codes[feature] = (uint8_t)code;
    }
    return GIBBS_CORE_OK;
}

/* ---- Samples */

static gibbs_core_status_t send_beat(gibbs_core_device_t *device, uint32_t beat, int last)
{
    TRY(await(device, GIBBS_CORE_STATUS_SENDING, 0));
    set(device, last ? GIBBS_CORE_REG_SEND_LAST : GIBBS_CORE_REG_SEND, beat);
    return GIBBS_CORE_OK;
}

/* One bit of each of `count` codes. */
static gibbs_core_status_t send_bits(gibbs_core_device_t *device, const uint8_t *codes, uint32_t count, uint32_t plane,
                                     int ends_frame)
{
    uint32_t beat = 0;
    for (uint32_t place = 0; place < count; place++) {
        beat |= ((uint32_t)codes[place] >> plane & 1u) << place % BEAT_BITS;
        if (place + 1u == count || place % BEAT_BITS == BEAT_BITS - 1u) {
            TRY(send_beat(device, beat, ends_frame && place + 1u == count));
            beat = 0;
        }
    }
    return GIBBS_CORE_OK;
}

static void set_bisections_left(gibbs_core_device_t *device, uint32_t left)
{
    device->bisections_left = left;
    write_scratch(device);
}

static gibbs_core_status_t send_sample(gibbs_core_device_t *device, uint32_t opcode, const uint8_t *codes,
                                       uint32_t label)
{
    const gibbs_core_settings_t *settings = &device->settings;
    TRY(begin(device));
    /* A survey counts in the tallies, and the next bisection clears them. */
    if (!device->uses_mailbox || (device->bisections_left && opcode != GIBBS_CORE_OPCODE_SURVEY))
        return GIBBS_CORE_UNSUITED;
    if (label >= settings->classes)
        return GIBBS_CORE_BAD_ARGUMENT;
    for (uint32_t feature = 0; feature < settings->features; feature++)
        if (codes[feature] >> settings->planes)
            return GIBBS_CORE_BAD_ARGUMENT;
    /* Both before the frame: if the call is cut short, the core may still have taken it. */
    if (opcode != GIBBS_CORE_OPCODE_PREDICT && device->range_capacity && !device->ranges_digest)
        TRY(fix_ranges(device));
    if (opcode == GIBBS_CORE_OPCODE_SURVEY && !device->bisections_left)
        set_bisections_left(device, GIBBS_CORE_BISECTIONS);
    TRY(send_beat(device, label << LABEL_SHIFT | opcode, 0));
    if (CONVOLUTIONAL)
        for (uint32_t line = 0; line < settings->height; line++, codes += settings->width)
            TRY(send_bits(device, codes, settings->width, 0, line + 1u == settings->height));
    else
        for (uint32_t plane = 0; plane < settings->planes; plane++)
            TRY(send_bits(device, codes, settings->features, plane, plane + 1u == settings->planes));
    return GIBBS_CORE_OK;
}

static gibbs_core_status_t teach(gibbs_core_device_t *device, uint32_t opcode, const uint8_t *codes, uint32_t label)
{
    TRY(send_sample(device, opcode, codes, label));
    return end_idle(device);
}

/* ---- Learning */

gibbs_core_status_t gibbs_core_learn(gibbs_core_device_t *device, const uint8_t *codes, uint32_t label)
{
    return teach(device, GIBBS_CORE_OPCODE_LEARN, codes, label);
}

gibbs_core_status_t gibbs_core_relearn(gibbs_core_device_t *device, const uint8_t *codes, uint32_t label)
{
    return device->settings.rule ? teach(device, GIBBS_CORE_OPCODE_RELEARN, codes, label) : GIBBS_CORE_UNSUITED;
}

gibbs_core_status_t gibbs_core_count(gibbs_core_device_t *device, uint32_t label, uint32_t *samples)
{
    TRY(begin_idle(device));
    if (label >= device->settings.classes)
        return GIBBS_CORE_BAD_ARGUMENT;
    point_at(device, label);
    *samples = get(device, GIBBS_CORE_REG_COUNT);
    return end(device);
}

gibbs_core_status_t gibbs_core_clear(gibbs_core_device_t *device)
{
    TRY(run(device, GIBBS_CORE_COMMAND_CLEAR));
    device->was_set_up = 1;
    return GIBBS_CORE_OK;
}

gibbs_core_status_t gibbs_core_halve(gibbs_core_device_t *device)
{
    return device->settings.rule ? GIBBS_CORE_UNSUITED : run(device, GIBBS_CORE_COMMAND_HALVE);
}

gibbs_core_status_t gibbs_core_snapshot(gibbs_core_device_t *device)
{
    return device->settings.rule ? run(device, GIBBS_CORE_COMMAND_SNAPSHOT) : GIBBS_CORE_UNSUITED;
}

gibbs_core_status_t gibbs_core_average(gibbs_core_device_t *device)
{
    return device->settings.rule ? run(device, GIBBS_CORE_COMMAND_AVERAGE) : GIBBS_CORE_UNSUITED;
}

/* Once the core has all its thresholds, it finds a survey or a bisection unsuited. */
static gibbs_core_status_t end_calibration(gibbs_core_device_t *device)
{
    const gibbs_core_status_t status = end_idle(device);
    if (status == GIBBS_CORE_OK)
        device->was_set_up = 1;
    else if (status == GIBBS_CORE_UNSUITED)
        set_bisections_left(device, 0);
    return status;
}

gibbs_core_status_t gibbs_core_survey(gibbs_core_device_t *device, const uint8_t *codes)
{
    if (!CONVOLUTIONAL)
        return GIBBS_CORE_UNSUITED;
    TRY(send_sample(device, GIBBS_CORE_OPCODE_SURVEY, codes, 0));
    return end_calibration(device);
}

gibbs_core_status_t gibbs_core_bisect(gibbs_core_device_t *device)
{
    if (!CONVOLUTIONAL)
        return GIBBS_CORE_UNSUITED;
    TRY(begin_idle(device));
    /* In this order, a program that stops at any point leaves too many, never too few. */
    if (!device->bisections_left)
        set_bisections_left(device, GIBBS_CORE_BISECTIONS);
    set(device, GIBBS_CORE_REG_COMMAND, GIBBS_CORE_COMMAND_BISECT);
    set_bisections_left(device, device->bisections_left - 1u);
    return end_calibration(device);
}

/* ---- Predicting */

gibbs_core_status_t gibbs_core_start_prediction(gibbs_core_device_t *device, const uint8_t *codes)
{
    TRY(still_usable(device));
    /* One more would hold up everything behind it, until a result is taken. */
    if (device->results_under_way == GIBBS_CORE_MAX_RESULTS)
        return GIBBS_CORE_UNSUITED;
    TRY(send_sample(device, GIBBS_CORE_OPCODE_PREDICT, codes, 0));
    device->results_under_way++;
    return end(device);
}

int gibbs_core_result_ready(const gibbs_core_device_t *device)
{
    return (get(device, GIBBS_CORE_REG_STATUS) & (GIBBS_CORE_STATUS_RECEIVED | GIBBS_CORE_STATUS_RESET)) != 0;
}

gibbs_core_status_t gibbs_core_finish_prediction(gibbs_core_device_t *device, uint32_t *label, int32_t *scores)
{
    const uint32_t classes = device->settings.classes;
    uint32_t beat = 0, any_seen = 0;
    TRY(begin(device));
    if (!device->results_under_way)
        return GIBBS_CORE_UNSUITED;
    for (uint32_t place = 0; place <= classes; place++) {
        const uint32_t last = place == classes ? GIBBS_CORE_STATUS_LAST : 0;
        TRY(await(device, GIBBS_CORE_STATUS_RECEIVED | GIBBS_CORE_STATUS_LAST, GIBBS_CORE_STATUS_RECEIVED | last));
        beat = get(device, GIBBS_CORE_REG_RECEIVE);
        any_seen |= !last && as_signed(beat) != GIBBS_CORE_UNSEEN;
        if (scores && !last)
            scores[place] = as_signed(beat);
    }
    device->results_under_way--;
    TRY(end(device));
    /* The caller will use it as an index. */
    if (beat >= classes)
        return give_up(device, GIBBS_CORE_FAULT);
    if (!any_seen)
        return GIBBS_CORE_EMPTY;
    *label = beat;
    return GIBBS_CORE_OK;
}

gibbs_core_status_t gibbs_core_predict(gibbs_core_device_t *device, const uint8_t *codes, uint32_t *label,
                                       int32_t *scores)
{
    TRY(still_usable(device));
    if (device->results_under_way)
        return GIBBS_CORE_UNSUITED;
    TRY(gibbs_core_start_prediction(device, codes));
    return gibbs_core_finish_prediction(device, label, scores);
}

/* ---- Saving and restoring
 *
 * A blob's numbers have their lowest byte first:
 *   4 bytes       IDENTITY
 *   2 bytes each  BLOB_FORMAT, and whether it has ranges
 *   4 bytes each  the encoder's tag, and the settings
 *   1 byte        the snapshots
 *   1 byte each   the filters' thresholds
 *   3 bytes each  for each class, its count and then its tallies
 *   4 bytes each  if it has ranges, each feature's low and high
 *   4 bytes       the CRC-32 of all before, as zlib has it */

#define BLOB_FORMAT 2u
/* Format 1 has no ranges, and a tag that covers less of the encoder. */
#define FORMAT_1_TAG @format_1_tag@u
#define HALF_WORD_BYTES 2u
#define WORD_BYTES 4u
#define TALLY_BYTES @tally_bytes@u
#define LEAST_BLOB_SIZE GIBBS_CORE_BLOB_BYTES(0u, 0u, 0u)
#define MAX_THRESHOLD ((1u << GIBBS_CORE_BISECTIONS) - 1u)
#define CRC_START 0xffffffffu
#define CRC_POLYNOMIAL 0xedb88320u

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
    return LEAST_BLOB_SIZE + settings->filters + times(tallies, TALLY_BYTES) + ranges;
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
    if (device->bisections_left)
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
    for (uint32_t filter = 0; filter < settings->filters; filter++)
        put_number(&writer, get(device, GIBBS_CORE_REG_THRESHOLD), 1);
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
    for (uint32_t filter = 0; filter < settings->filters; filter++)
        if (take_number(&next, 1) > MAX_THRESHOLD)
            return 0;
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
    if (!(format == BLOB_FORMAT && tag == GIBBS_CORE_ENCODER_TAG && has_ranges <= 1u) &&
        !(format == 1u && tag == FORMAT_1_TAG && !has_ranges))
        return GIBBS_CORE_BAD_BLOB;
#define TAKE(field, offset, present) saved.field = take_number(&next, WORD_BYTES);
    EACH_SETTING(TAKE)
    if (!complete_settings(&settings, &saved) || settings.filters != saved.filters)
        return GIBBS_CORE_BAD_BLOB;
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
    for (uint32_t filter = 0; filter < settings.filters; filter++)
        set(device, GIBBS_CORE_REG_THRESHOLD, take_number(&next, 1));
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
@model@