
/* ---- The built-in model */

#define LEVELS @levels@u

const gibbs_core_settings_t gibbs_core_model_settings = {
@settings@
};

const char *const gibbs_core_labels[GIBBS_CORE_MODEL_CLASSES] = {
@labels@
};

const char *const gibbs_core_positive_labels[] = {
@positive_labels@
};

const char *const gibbs_core_columns[GIBBS_CORE_MODEL_READINGS] = {
@columns@
};

const char *const gibbs_core_categories[GIBBS_CORE_MODEL_READINGS] = {
@categories@
};

/* For each feature: its reading, the code of the lowest reading, and the values above which the code rises by one. */
static const uint32_t sources[GIBBS_CORE_MODEL_FEATURES] = {
@sources@
};

static const uint8_t least[GIBBS_CORE_MODEL_FEATURES] = {
@least@
};

static const int32_t cuts[GIBBS_CORE_MODEL_FEATURES * LEVELS] = {
@cuts@
};

void gibbs_core_encode(const int32_t readings[GIBBS_CORE_MODEL_READINGS], uint8_t codes[GIBBS_CORE_MODEL_FEATURES])
{
    const int32_t *cut = cuts;
    for (uint32_t feature = 0; feature < GIBBS_CORE_MODEL_FEATURES; feature++) {
        const int32_t reading = readings[sources[feature]];
        uint32_t code = least[feature];
        for (uint32_t level = 0; level < LEVELS; level++)
            code += reading > *cut++;
        codes[feature] = (uint8_t)code;
    }
}
