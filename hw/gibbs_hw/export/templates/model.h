
/* ---- The built-in model: @model@.
 *
 * After gibbs_core_open it is ready to predict, and to learn more. */

#define GIBBS_CORE_MODEL_READINGS @readings@u
#define GIBBS_CORE_MODEL_FEATURES @features@u
#define GIBBS_CORE_MODEL_CLASSES @classes@u

/* Pass these to gibbs_core_configure to start afresh with the same encoder. */
extern const gibbs_core_settings_t gibbs_core_model_settings;

/* The same codes as the model's encoder gives in Python, for every finite reading; any other is a bad argument. It
 * needs no floating-point unit or library. Readings are in the units and the order of the training data. A column of
 * text has a reading for each of its categories: 1 if it is that one, else 0. */
GIBBS_CORE_MUST_CHECK
gibbs_core_status_t gibbs_core_encode_float(const float readings[GIBBS_CORE_MODEL_READINGS],
                                            uint8_t codes[GIBBS_CORE_MODEL_FEATURES]);
@integer_encoder@
/* All text is UTF-8. */
extern const char *const gibbs_core_labels[GIBBS_CORE_MODEL_CLASSES];
/* The labels that make up class 1, if the model was fitted with --positive. NULL ends the list. */
extern const char *const gibbs_core_positive_labels[];
/* Each reading's column, or NULL if the data named none; and its category, or NULL if it is a number. */
extern const char *const gibbs_core_columns[GIBBS_CORE_MODEL_READINGS];
extern const char *const gibbs_core_categories[GIBBS_CORE_MODEL_READINGS];
