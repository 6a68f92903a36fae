/* The values of the heapscan.* settings. */
#ifndef HEAPSCAN_SETTINGS_H
#define HEAPSCAN_SETTINGS_H

extern bool setting_enabled;
extern int setting_min_pages;
extern bool setting_adaptive;
extern int setting_backend;
extern bool setting_report_choices;

#endif
