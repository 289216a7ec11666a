/* Firmware that learns six machine states from 40 vibration features, keeps them in flash, and then watches.
 * It needs only the exported driver and the board's own functions below. docs/soc.md has the export's command. */

#include "gibbs_core.h"

#define FEATURES 40u
#define STATES 6u
#define PERCEPTRONS 256u
#define BLOB_BYTES (GIBBS_CORE_BLOB_BYTES(STATES, PERCEPTRONS, 0u) + GIBBS_CORE_RANGE_BYTES(FEATURES))
/* Each feature swings about this far to either side of zero. */
#define SWING 2000

/* The board's. */
uint32_t board_read(void *context, uint32_t offset);
void board_write(void *context, uint32_t offset, uint32_t value);
void board_reset_core(void);
/* Fills `readings`. Returns the state that the operator has selected, or one of these. */
int board_measure(int32_t readings[FEATURES]);
enum { UNKNOWN_STATE = -1, POWER_CYCLE = -2, SWITCHED_OFF = -3 };
void board_show(uint32_t state, const int32_t scores[STATES]);

static gibbs_core_device_t core;
static uint8_t flash[BLOB_BYTES];
static int32_t low[FEATURES], high[FEATURES];

/* A blob that does not restore may be for another version of this program, so it is not saved over. */
static int flash_is_blank(void)
{
    return flash[0] == 0 || flash[0] == 0xff;
}

static gibbs_core_status_t start(void)
{
    gibbs_core_settings_t settings;
    /* A saved model replaces these with its own, unless it is of format 1, which has none. */
    for (uint32_t feature = 0; feature < FEATURES; feature++) {
        low[feature] = -SWING;
        high[feature] = SWING - 1;
    }
    /* With the core in the address space, gibbs_core_open_at(&core, base) is enough. */
    gibbs_core_status_t status = gibbs_core_open(&core, board_read, board_write, NULL);
    if (status == GIBBS_CORE_OK)
        status = gibbs_core_use_ranges(&core, low, high, FEATURES);
    if (status == GIBBS_CORE_OK)
        status = gibbs_core_restore(&core, flash, sizeof flash);
    if (status != GIBBS_CORE_BAD_BLOB || !flash_is_blank())
        return status;

    /* Nothing has been saved yet. States arrive one after another, which calls for the gibbs rule. */
    gibbs_core_default_settings(&core, GIBBS_CORE_RULE_GIBBS, &settings);
    settings.features = FEATURES;
    settings.planes = 4;
    settings.perceptrons = PERCEPTRONS;
    settings.classes = STATES;
    settings.seed = 7;
    return gibbs_core_configure(&core, &settings);
}

static gibbs_core_status_t power_cycle(void)
{
    /* The flash keeps its model unless the new one is whole. */
    static uint8_t blob[BLOB_BYTES];
    const gibbs_core_status_t status = gibbs_core_save(&core, blob, sizeof blob);
    if (status != GIBBS_CORE_OK)
        return status;
    for (uint32_t byte = 0; byte < BLOB_BYTES; byte++)
        flash[byte] = blob[byte];
    board_reset_core();
    return start();
}

static gibbs_core_status_t handle(const int32_t readings[FEATURES], int selected)
{
    uint8_t codes[FEATURES];
    uint32_t state;
    int32_t scores[STATES];
    gibbs_core_status_t status = gibbs_core_quantise(&core, readings, codes);
    if (status != GIBBS_CORE_OK)
        return status;
    if (selected != UNKNOWN_STATE)
        return gibbs_core_learn(&core, codes, (uint32_t)selected);
    status = gibbs_core_predict(&core, codes, &state, scores);
    if (status == GIBBS_CORE_OK)
        board_show(state, scores);
    /* Until a state has been learned, there is nothing to show. */
    return status == GIBBS_CORE_EMPTY ? GIBBS_CORE_OK : status;
}

int main(void)
{
    gibbs_core_status_t status = start();
    while (status == GIBBS_CORE_OK) {
        int32_t readings[FEATURES];
        const int selected = board_measure(readings);
        if (selected == SWITCHED_OFF)
            break;
        status = selected == POWER_CYCLE ? power_cycle() : handle(readings, selected);
    }
    return (int)status;
}
