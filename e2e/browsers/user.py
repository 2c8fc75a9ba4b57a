"""Uses the page through WebDriver, by the names and test ids that e2e/driving.py uses."""

import contextlib

from selenium.common import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from e2e.browser import TIMEOUT_MS

REDRAWN = (StaleElementReferenceException, ElementClickInterceptedException)


class User:
    def __init__(self, driver):
        self.driver = driver

    def until(self, look):
        """The first answer that is not empty. An error on the page ends the wait."""

        def checked(_):
            assert not (alerts := self.texts("[role=alert]")), alerts
            return look()

        return WebDriverWait(self.driver, TIMEOUT_MS / 1000, 0.1, REDRAWN).until(checked)

    def evaluate(self, function, argument=None):
        return self.driver.execute_script(f"return ({function})(arguments[0])", argument)

    def texts(self, selector):
        return self.evaluate("(all) => [...document.querySelectorAll(all)].map((one) => one.textContent)", selector)

    def shown(self, test_id):
        return "".join(self.texts(f"[data-testid={test_id}]")[-1:])

    def number(self, test_id):
        return float(self.until(lambda: (text := self.shown(test_id))[:1].isdigit() and text))

    def sees(self, words):
        self.until(lambda: words in self.texts("body")[0])

    def show(self, view):
        self.driver.execute_script("location.hash = arguments[0]", view)

    def press(self, name):
        path = f'//button[normalize-space()="{name}"][not(@disabled)]'
        self.until(lambda: self.driver.find_element(By.XPATH, path).click() or True)

    def field(self, label):
        path = f'//*[@aria-label="{label}" or @id=//label[normalize-space()="{label}"]/@for][not(@disabled)]'
        return self.until(lambda: self.driver.find_element(By.XPATH, path))

    @contextlib.contextmanager
    def in_another_tab(self, address):
        first = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        self.driver.get(address)
        yield
        self.driver.close()
        self.driver.switch_to.window(first)

    def append(self, label, text):
        self.field(label).send_keys(Keys.CONTROL, Keys.END)
        self.field(label).send_keys(text)
