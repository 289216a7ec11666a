/* The same for whole numbers. A model that is known to have learned from other values has no such functions. */
void gibbs_core_encode(const int32_t values[GIBBS_CORE_MODEL_READINGS], int16_t readings[GIBBS_CORE_MODEL_READINGS]);
void gibbs_core_encode_moment(const int32_t values[GIBBS_CORE_MODEL_CHANNELS],
                              int16_t readings[GIBBS_CORE_MODEL_CHANNELS]);
