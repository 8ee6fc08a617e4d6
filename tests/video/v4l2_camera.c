/* A pretend V4L2 camera, preloaded so that the real OpenCV and the kernel's real headers are used.
 * Its device file is /dev/zero, which can be mapped and is always ready. It logs each change of a
 * control to standard error. With $SENSOR set, it says what a Jetson's bare CSI sensor says. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WIDTH = 64, HEIGHT = 48, BYTES = 2 * WIDTH * HEIGHT, AUTO_EXPOSURE = 0, CONTROLS = 4 };
static struct { const char *name; unsigned id; int value, most; } controls[CONTROLS] = {
    {"auto_exposure", V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_APERTURE_PRIORITY, 3},
    {"exposure", V4L2_CID_EXPOSURE_ABSOLUTE, 156, 5000},
    {"gain", V4L2_CID_GAIN, 4, 20},
    {"auto_white", V4L2_CID_AUTO_WHITE_BALANCE, 1, 1}, /* but no temperature */
};
static int frames;

static int refuse(int code) { errno = code; return -1; }

static int control(unsigned request, struct v4l2_control *asked) {
    for (int at = 0; at < CONTROLS; at++) {
        if (controls[at].id != asked->id) continue;
        if (request == VIDIOC_G_CTRL) asked->value = controls[at].value;
        if (request != VIDIOC_S_CTRL) return 0;
        int automatic = controls[AUTO_EXPOSURE].value != V4L2_EXPOSURE_MANUAL;
        if (asked->id == V4L2_CID_EXPOSURE_ABSOLUTE && automatic) return refuse(EACCES);
        controls[at].value = asked->value < controls[at].most ? asked->value : controls[at].most;
        dprintf(2, "set %s %d at frame %d\n", controls[at].name, controls[at].value, frames);
        return 0;
    }
    return refuse(EINVAL);
}

int ioctl(int file, unsigned long wide_request, void *data) {
    unsigned request = wide_request;
    if (_IOC_TYPE(request) != 'V') return syscall(SYS_ioctl, file, wide_request, data);
    const char *sensor = getenv("SENSOR");
    struct v4l2_capability *capability = data;
    struct v4l2_fmtdesc *described = data;
    struct v4l2_buffer *buffer = data;
    switch (request) {
    case VIDIOC_QUERYCAP:
        strcpy((char *)capability->driver, sensor ? "tegra-video" : "uvcvideo");
        strcpy((char *)capability->card, sensor ? "vi-output, imx219 9-0010" : "Webcam");
        capability->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_ENUM_FMT:
        if (described->index || described->type != V4L2_BUF_TYPE_VIDEO_CAPTURE) return refuse(EINVAL);
        strcpy((char *)described->description, sensor ? sensor : "YUYV 4:2:2");
        return 0;
    case VIDIOC_G_FMT: case VIDIOC_S_FMT:
        ((struct v4l2_format *)data)->fmt.pix = (struct v4l2_pix_format){
            WIDTH, HEIGHT, V4L2_PIX_FMT_YUYV, .bytesperline = 2 * WIDTH, .sizeimage = BYTES};
        return 0;
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)data)->parm.capture.timeperframe = (struct v4l2_fract){1, 30};
        return 0;
    case VIDIOC_DQBUF:
        usleep(2000);
        buffer->timestamp.tv_sec = ++frames; /* and on to the lengths */
    case VIDIOC_QUERYBUF:
        buffer->length = buffer->bytesused = BYTES;
        return 0;
    case VIDIOC_QUERYCTRL: case VIDIOC_G_CTRL: case VIDIOC_S_CTRL:
        return control(request, data);
    }
    return 0;
}
