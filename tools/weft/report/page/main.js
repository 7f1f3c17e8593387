'use strict';

/** @type {Run} */
const theRun = JSON.parse(byId('data').textContent || '');
for (const fill of [headerFill, findingsFill, kernelsFill, criticalFill, transfersFill]) fill(theRun);
const theTimeline = new Timeline(theRun);
controlsConnect(theTimeline);
theTimeline.draw();
