"""Stands in for other people's machines."""

import re

NO_WEBGPU = "delete WorkerNavigator.prototype.gpu;"
PLAIN_WEBGPU = """{
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function () {
        const device = await requestDevice.call(this);
        onmessage = () => device.destroy();
        return device;
    };
}"""
COMPATIBILITY_ONLY = """{
    const { requestAdapter } = GPU.prototype;
    GPU.prototype.requestAdapter = async function (options) {
        return options?.featureLevel === "compatibility" ? requestAdapter.call(this, options) : null;
    };
}"""
WRONG_WEBGPU = """{
    const { createShaderModule } = GPUDevice.prototype;
    GPUDevice.prototype.createShaderModule = function ({ code }) {
        return createShaderModule.call(this, { code: code.replaceAll(/\\bexp2?\\(/g, "cos(") });
    };
}"""
OLD_IPAD = """{
    const { prototype } = WebGL2RenderingContext;
    const { checkFramebufferStatus, drawBuffers, getParameter, texStorage3D } = prototype;
    prototype.getParameter = function (name) {
        onmessage = () => this.getExtension("WEBGL_lose_context").loseContext();
        return name === this.MAX_TEXTURE_SIZE ? 4096 : getParameter.call(this, name);
    };
    let targets = 0;
    prototype.drawBuffers = function (list) {
        targets = list.length;
        return drawBuffers.call(this, list.slice(0, 2));
    };
    prototype.checkFramebufferStatus = function (target) {
        return targets > 2 ? this.FRAMEBUFFER_UNSUPPORTED : checkFramebufferStatus.call(this, target);
    };
    prototype.texStorage3D = function (target, levels, format, width, height, layers) {
        if (Math.max(width, height) > 4096) throw new Error(`A texture of ${width} by ${height}`);
        return texStorage3D.call(this, target, levels, format, width, height, layers);
    };
}"""


def alter_worker(page, *scripts):
    """Runs JavaScript in each of the page's workers before anything else does."""

    def prefix(route):
        response = route.fetch()
        route.fulfill(response=response, body="\n".join([*scripts, response.text()]))

    page.route(re.compile(r"/assets/main-[\w-]+\.js$"), prefix)


def lose_device(page):
    """For a worker that has been altered to listen."""
    page.frames[-1].evaluate("worker.postMessage('lose')")


def kill_worker(page):
    page.frames[-1].evaluate("worker.terminate()")
